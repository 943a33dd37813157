import json

from scenario import ASK, refund_order, replies, save, update_ticket
from tau2.data_model.message import AssistantMessage, ToolCall, ToolMessage, UserMessage
from tau2.data_model.simulation import Info, Results, SimulationRun

# The benchmark runs only its own tasks, so the run is put together here and written by its own classes.
TOOLS = {"update_ticket": update_ticket, "refund_order": refund_order, "transfer_to_billing": dict}


def result_of(id, name, sent):
    try:
        return ToolMessage(role="tool", id=id, content=json.dumps(TOOLS[name](**sent)))
    except (KeyError, ValueError) as error:
        return ToolMessage(role="tool", id=id, content=str(error) if name in TOOLS else "Not approved.", error=True)


# The simulated customer has tools too.
messages = [
    UserMessage(role="user", tool_calls=[ToolCall(id="own", name="restart_phone", arguments={}, requestor="user")]),
    ToolMessage(role="tool", id="own", content="Restarted.", requestor="user"),
    UserMessage(role="user", content=ASK),
]
for text, calls in replies("transfer_to_billing", {}, comes_back=False):
    tool_calls = [ToolCall(id=id, name=name, arguments=sent) for id, name, sent in calls]
    messages += [
        AssistantMessage(role="assistant", content=text, tool_calls=tool_calls or None),
        *(result_of(*call) for call in calls),
    ]
messages.append(UserMessage(role="user", content="###STOP###"))
times = {"start_time": messages[0].timestamp, "end_time": messages[-1].timestamp, "duration": 1}
run = SimulationRun(id="run", task_id="1", trial=0, termination_reason="user_stop", messages=messages, **times)
info = Info(
    git_commit="",
    num_trials=1,
    max_steps=20,
    max_errors=5,
    user_info={"implementation": "user_simulator"},
    agent_info={"implementation": "llm_agent", "llm": "mock"},
    environment_info={"domain_name": "desk", "policy": ""},
)
save("tau2-results.json", json.loads(Results(info=info, tasks=[], simulations=[run]).model_dump_json()))
