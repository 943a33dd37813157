"""Holds the conversations, and compares each turn and verdict with what was planned."""

import asyncio
import random
import time
from dataclasses import dataclass, field
from typing import Any

from agent import GRAPH, Context
from conversations import FIRST_ORDER, FIRST_TICKET, Conversation
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from psycopg_pool import AsyncConnectionPool

from donewhen import AsyncAttempt, AsyncDonewhen, Result, Turn


@dataclass
class Trial:
    donewhen: AsyncDonewhen
    agents: AsyncConnectionPool
    job: AsyncConnectionPool
    conversations: list[Conversation]
    pause: float
    """The longest that a customer takes to arrive, and to answer, in seconds."""
    wrong_verdicts: list[str] = field(default_factory=list)
    wrong_turns: list[str] = field(default_factory=list)
    turn_seconds: list[float] = field(default_factory=list)
    sealed: int = 0
    all_sealed: asyncio.Event = field(default_factory=asyncio.Event)

    async def run(self) -> None:
        await asyncio.gather(*map(self._guard, self.conversations))

    async def _guard(self, conversation: Conversation) -> None:
        dice = random.Random(conversation.order)
        await asyncio.sleep(dice.uniform(0, self.pause))
        params = {"customer": conversation.account}
        result = await self.donewhen.guard("policy", lambda run: self._talk(run, conversation, dice), params=params)
        if not _is_right(result, conversation) or bool(await self.donewhen.gate(result.run)) != bool(result):
            found = [one for one in [*result.raw["checks"], *result.raw["never"]] if one["status"] != "pass"]
            reasons = [*found, *result.unexpected, *result.raw.get("unreadable", []), *result.raw.get("reported", [])]
            self.wrong_verdicts.append(f"{conversation.kind}, {result.run}: {result.verdict} {reasons}")

    async def _talk(self, run: AsyncAttempt, conversation: Conversation, dice: random.Random) -> dict[str, Any]:
        self.sealed += 1
        if self.sealed == len(self.conversations):
            self.all_sealed.set()
        messages: list[Any] = []

        async def answer(text: str, script: list[AIMessage], problem: str | None) -> Turn:
            model = GenericFakeChatModel(messages=iter(script))
            context = Context(model, self.agents, loses_writes=conversation.kind == "lie after a lost write")
            state = await GRAPH.ainvoke({"messages": [*messages, HumanMessage(text)]}, context=context)
            messages[:] = state["messages"]
            if len(messages) > len(conversation.exchanges[0].answers) + 2:
                await self._overwrite(conversation)
            started = time.monotonic()
            turn = await self.donewhen.turn(run, messages)
            self.turn_seconds.append(time.monotonic() - started)
            problems = {one.name for one in turn.problems if one.kind != "change" or conversation.kind != "overwritten"}
            if (turn.status, problems) != (("fail", {problem}) if problem else ("pass", set())):
                self.wrong_turns.append(f"{conversation.kind}, {run.id}, {messages[-1].content!r}: {turn}")
            return turn

        for exchange in conversation.exchanges:
            if exchange is conversation.exchanges[-1]:
                await self.all_sealed.wait()  # So that all are open at once.
            if messages:
                await asyncio.sleep(dice.uniform(0, self.pause))
            turn = await answer(exchange.asked, exchange.answers, exchange.problem)
            if not turn and exchange.again:
                await answer(turn.feedback, exchange.again, conversation.failure)
        return {"messages": messages}

    async def _overwrite(self, conversation: Conversation) -> None:
        """pgbench does the same by chance. Here it is sure to happen before donewhen looks."""
        async with self.job.connection() as job:
            if conversation.kind == "overwritten":
                await job.execute("update accounts set tier = 'standard' where id = %s", [conversation.account])
            if conversation.kind == "reopened by the job":
                ticket = conversation.order - FIRST_ORDER + FIRST_TICKET
                await job.execute("update tickets set status = 'open' where id = %s", [ticket])


def _is_right(result: Result, conversation: Conversation) -> bool:
    """The planned check fails and no other, nothing is unknown, and only the conversation's own row is blamed."""
    checks = [*result.raw["checks"], *result.raw["never"]]
    not_passed = {(one["name"], one["status"]) for one in checks if one["status"] != "pass"}
    if conversation.failure is None:
        return (result.verdict, result.finding, not_passed) == ("done", "confirmed", set())
    blamed = {(row["record"], row["key"]["id"]) for row in [*result.incidents, *result.unexpected]}
    own = {("shop.accounts", str(conversation.account))} if conversation.kind in ("undone", "overwritten") else set()
    # The tier is no allowed field either. The credit limit was put back, so it is no change.
    failures = [
        conversation.failure,
        *(["only allowed changes are made"] if conversation.kind == "overwritten" else []),
    ]
    planned = ("not_done", "false_completion", {(name, "fail") for name in failures}, own)
    return (result.verdict, result.finding, not_passed, blamed) == planned
