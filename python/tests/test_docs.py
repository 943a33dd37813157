"""Runs the blocks of docs/python.md as they stand there."""

import ast
import asyncio
import re
import shutil
import subprocess
from collections.abc import AsyncIterator
from typing import Any

import pytest
from conftest import Desk, Service
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from servers import CLI, ROOT

from donewhen import Donewhen


def run_block(page: str, words: str, **names: object) -> dict[str, Any]:
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs" / page).read_text("utf8"), re.MULTILINE | re.DOTALL)
    (block,) = [block for block in blocks if words in block]
    if awaited := eval(compile(block, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
        asyncio.run(awaited)
    return names


@pytest.fixture(autouse=True)
def variables(service: Service, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("DONEWHEN_URL", service.url)
    monkeypatch.setenv("DONEWHEN_TOKEN", service.token)
    monkeypatch.chdir(service.folder)


def test_the_demos_agent_is_guarded(service: Service, capsys: pytest.CaptureFixture[str]) -> None:
    subprocess.run([*CLI, "demo", "--dir", "demo"], check=True, capture_output=True)
    shutil.copytree("demo", ".", dirs_exist_ok=True)

    def my_agent(task: str, feedback: str) -> str:
        return subprocess.check_output(["node", "agent.mjs", "careful"], input=task, text=True)

    result = run_block("python.md", "my_agent", my_agent=my_agent)["result"]
    assert capsys.readouterr().out == f"done confirmed\n{result.value}\n"


@pytest.mark.parametrize(("second", "went_out", "verdict"), [("hold", ["hold"], "done"), ("solved", [], "not_done")])
def test_a_reply_is_held_back(donewhen: Donewhen, desk: Desk, second: str, went_out: list[str], verdict: str) -> None:
    policy = {
        "donewhen": 1,
        "sources": {"desk": {"sqlite": desk.file.name}},
        "allow": [{"record": "desk.tickets", "fields": ["status"]}],
        "rules": [{"name": "none is solved", "each": "desk.tickets", "require": 'row.status != "solved"'}],
    }
    donewhen.store("support-policy", policy)
    statuses = ["solved", second]
    sent = []

    def model(state: MessagesState) -> dict[str, object]:
        desk.set(statuses[0])
        return {"messages": [AIMessage(statuses.pop(0))]}

    async def customer() -> AsyncIterator[str]:
        yield "Where is my parcel?"

    async def send(text: str) -> None:
        sent.append(text)

    graph = StateGraph(MessagesState).add_node(model).add_edge(START, "model").compile()
    result = run_block("python.md", "converse", graph=graph, customer=customer(), send=send)["result"]
    assert (sent, result.verdict) == (went_out, verdict)
