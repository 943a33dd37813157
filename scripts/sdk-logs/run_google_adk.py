import asyncio

from google.adk.agents import Agent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools import FunctionTool
from google.genai import types
from scenario import ASK, delete_ticket, record_spans, refund_order, replies, request_span, save, update_ticket

script = replies("transfer_to_agent", {"agent_name": "billing"}, comes_back=False)
exchanges = []


def dump(value, by_alias):
    return value.model_dump(mode="json", by_alias=by_alias, exclude_none=True)


class Model(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        text, calls = next(script)
        # Gemini gives its calls no ids.
        parts = (
            [types.Part(text=text)]
            if text
            else [types.Part.from_function_call(name=name, args=sent) for _, name, sent in calls]
        )
        candidate = types.Candidate(content=types.Content(role="model", parts=parts), finish_reason="STOP")
        response = types.GenerateContentResponse(candidates=[candidate])
        request = {
            "contents": [dump(one, True) for one in llm_request.contents],
            "tools": [dump(one, True) for one in llm_request.config.tools],
        }
        exchanges.append({"request": request, "response": dump(response, True)})
        yield LlmResponse.create(response)


async def main():
    model = Model(model="mock")
    desk = Agent(
        name="desk",
        model=model,
        tools=[update_ticket, FunctionTool(delete_ticket, require_confirmation=True)],
        sub_agents=[Agent(name="billing", model=model, tools=[refund_order])],
        on_tool_error_callback=lambda error, **_: {"error": str(error)},
    )
    runner = InMemoryRunner(desk, app_name="desk")
    ids = {"user_id": "user", "session_id": "run"}
    await runner.session_service.create_session(app_name="desk", **ids)

    async def send(part):
        return [event async for event in runner.run_async(new_message=types.UserContent([part]), **ids)]

    with request_span():
        events = await send(types.Part(text=ASK))
        asked = next(
            call for event in events for call in event.get_function_calls() if call.name == "adk_request_confirmation"
        )
        events += await send(
            types.Part(function_response={"id": asked.id, "name": asked.name, "response": {"confirmed": False}})
        )
    session = await runner.session_service.get_session(app_name="desk", **ids)
    save("adk-session.json", dump(session, True))
    save("adk-events.jsonl", *[event.model_dump(mode="json") for event in events])
    save("adk-spans.jsonl", *spans())
    # After the hand-off ADK retells the history as text, so only the first agent's requests are plain Gemini.
    save("gemini-requests.jsonl", *exchanges[:3])


spans = record_spans()
asyncio.run(main())
