import json
import shutil
from pathlib import Path

import scenario
from inspect_ai import Task, eval
from inspect_ai.agent import as_tool, react
from inspect_ai.approval import ApprovalPolicy, auto_approver
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ModelOutput, ModelUsage, get_model
from inspect_ai.tool import ToolCall, ToolDef, ToolError


def tool_of(function):
    async def execute(**sent):
        try:
            return json.dumps(function(**sent))
        except ValueError as error:
            raise ToolError(str(error))

    execute.__wrapped__ = function
    execute.__annotations__ = function.__annotations__
    names = {name: name for name in function.__annotations__ if name != "return"}
    return ToolDef(execute, name=function.__name__, description=function.__doc__, parameters=names)


def output_of(text, calls):
    if text == scenario.SCENARIO["closing"]:
        text, calls = None, [("call_end", "submit", {"answer": text})]
    message = ChatMessageAssistant(content=text or "", tool_calls=[ToolCall(*call) for call in calls] or None)
    output = ModelOutput.from_message(message, "tool_calls" if calls else "stop")
    output.usage = ModelUsage()
    return output


for log_format in ["json", "eval"]:
    script = scenario.replies("billing", {"input": "Refund order 7."}, comes_back=True)
    billing = react(
        name="billing", description="Refunds.", prompt=None, tools=[tool_of(scenario.refund_order)], submit=False
    )
    desk = react(
        prompt=None, tools=[tool_of(scenario.update_ticket), tool_of(scenario.delete_ticket), as_tool(billing)]
    )
    [log] = eval(
        Task([Sample(scenario.ASK, id="run")], solver=desk, name="desk"),
        model=get_model("mockllm/model", custom_outputs=[output_of(*reply) for reply in script], memoize=False),
        approval=[ApprovalPolicy(auto_approver("reject"), "delete_ticket"), ApprovalPolicy(auto_approver(), "*")],
        log_format=log_format,
        display="none",
    )
    assert log.status == "success", log.error
    if log_format == "eval":
        shutil.copy(log.location, "out/inspect.eval")
    else:
        scenario.save("inspect.json", json.loads(Path(log.location).read_text()))
