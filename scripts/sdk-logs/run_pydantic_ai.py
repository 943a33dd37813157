import json

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ModelRetry, Tool
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from scenario import ASK, delete_ticket, record_spans, refund_order, replies, request_span, save
from scenario import update_ticket as update

script = replies("billing", {"task": "Refund order 7."}, comes_back=True)


def reply(*_):
    text, calls = next(script)
    return ModelResponse([TextPart(text)] if text else [ToolCallPart(name, sent, id) for id, name, sent in calls])


def update_ticket(ticket_id: int, status: str) -> dict:
    """Sets the status of a ticket."""
    try:
        return update(ticket_id, status)
    except ValueError as error:
        raise ModelRetry(str(error))


async def billing(task: str) -> str:
    return (await Agent(FunctionModel(reply), name="billing", tools=[refund_order]).run(task)).output


spans = record_spans()
Agent.instrument_all()
tools = [update_ticket, Tool(delete_ticket, requires_approval=True), billing]
desk = Agent(FunctionModel(reply), name="desk", tools=tools, output_type=[str, DeferredToolRequests])
with request_span():
    paused = desk.run_sync(ASK)
    refusal = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: False})
    result = desk.run_sync(message_history=paused.all_messages(), deferred_tool_results=refusal)
save("pydantic-ai-messages.json", json.loads(result.all_messages_json()))
save("pydantic-ai-spans.jsonl", *spans())
