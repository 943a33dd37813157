"""The real frameworks, with scripted models. What they give is handed in as it is."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import agents
import pytest
from conftest import Desk
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

from donewhen import AsyncDonewhen, Donewhen, DonewhenError

ASKED = "Please put ticket 1 on hold."
REPLY = "Ticket 1 is now on hold."
ARGUMENTS = {"ticket_id": 1, "status": "hold"}
REPORTED = "what the agent reported is true"
POLICY: dict[str, object] = {
    "done": None,
    "allow": [{"record": "desk.tickets", "fields": ["status"]}],
    "rules": [{"name": "the reply is heard", "require": f'reply == "{REPLY}"'}],
}


def tool_of(desk: Desk, writes: bool) -> Any:
    def update_ticket(ticket_id: int, status: str) -> str:
        """Sets a ticket's status."""
        if writes:
            desk.set(status, ticket_id)
        return '{"ok": true}'

    return update_ticket


def run_langgraph(update_ticket: Any) -> Any:
    script = [AIMessage("", tool_calls=[{"id": "c1", "name": "update_ticket", "args": ARGUMENTS}]), AIMessage(REPLY)]
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [script.pop(0)]})
    graph.add_node("tools", ToolNode([tool(update_ticket)]))
    graph.add_edge(START, "model").add_edge("tools", "model").add_conditional_edges("model", tools_condition)
    return graph.compile().invoke({"messages": [HumanMessage(ASKED)]})


class ScriptedModel(agents.Model):
    def __init__(self) -> None:
        call = json.dumps(ARGUMENTS)
        text = ResponseOutputText(type="output_text", text=REPLY, annotations=[])
        self.script: list[Any] = [
            ResponseFunctionToolCall(type="function_call", call_id="c1", name="update_ticket", arguments=call),
            ResponseOutputMessage(type="message", id="m1", role="assistant", status="completed", content=[text]),
        ]

    async def get_response(self, *args: Any, **kwargs: Any) -> agents.ModelResponse:
        return agents.ModelResponse([self.script.pop(0)], agents.Usage(), None)

    def stream_response(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        raise NotImplementedError


async def run_agents_sdk(update_ticket: Any) -> agents.RunResult:
    agent = agents.Agent("support", model=ScriptedModel(), tools=[agents.function_tool(update_ticket)])
    return await agents.Runner.run(agent, ASKED)


@pytest.mark.parametrize("writes", [True, False])
def test_a_graphs_state_is_its_claim(donewhen: Donewhen, desk: Desk, writes: bool) -> None:
    desk.store(**POLICY)
    result = donewhen.guard(desk.name, lambda run: run_langgraph(tool_of(desk, writes)))
    assert [check.name for check in result.checks if check.status != "pass"] == ([] if writes else [REPORTED])
    assert result.value
    assert result.value["messages"][-1].content == REPLY


@pytest.mark.parametrize("writes", [True, False])
def test_a_result_of_the_agents_sdk_is_its_claim(async_donewhen: AsyncDonewhen, desk: Desk, writes: bool) -> None:
    desk.store(**POLICY)
    result = asyncio.run(async_donewhen.guard(desk.name, lambda run: run_agents_sdk(tool_of(desk, writes))))
    assert [check.name for check in result.checks if check.status != "pass"] == ([] if writes else [REPORTED])


@dataclass
class Message:
    role: str
    content: str


def test_a_turn_reads_every_form(donewhen: Donewhen, desk: Desk) -> None:
    desk.store(**POLICY, reported="ignore")
    state = run_langgraph(tool_of(desk, writes=False))
    ran = asyncio.run(run_agents_sdk(tool_of(desk, writes=False)))
    with_artifact = ToolMessage("ok", tool_call_id="c1", artifact=[object(), b"\xff", float("nan")])
    forms = {
        "a graph's state": state,
        "its messages": state["messages"],
        "one of them": state["messages"][-1],
        "an artifact that is no JSON": [*state["messages"][:2], with_artifact, state["messages"][-1]],
        "LangChain's pairs": [("user", ASKED), ("assistant", REPLY)],
        "a run of the Agents SDK": ran,
        "its items": ran.new_items,
        "its input list": ran.to_input_list(),
        "OpenAI's models": [{"role": "user", "content": ASKED}, ChatCompletionMessage(role="assistant", content=REPLY)],
        "dataclasses": (Message("user", ASKED), Message("assistant", REPLY)),
    }
    for name, form in forms.items():
        assert donewhen.turn(donewhen.seal(desk.name), form), name
    assert donewhen.turn(donewhen.seal(desk.name), [AIMessage("Something else.")]).status == "fail"


def test_messages_that_contain_themselves_are_refused(donewhen: Donewhen) -> None:
    messages: list[object] = []
    messages.append(messages)
    with pytest.raises(DonewhenError, match="contains itself"):
        donewhen.turn("run-000000000000", messages)
