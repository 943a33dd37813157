"""Seals, lets the agent work, and claims for it however it ends."""

import contextlib
import inspect
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar, get_args

from . import _calls as calls
from ._errors import DonewhenError
from ._link import Link
from ._results import Claim, ClaimStatus, Guarded, Json, Result, Run, fields_of
from ._tagging import use_run
from ._waiting import finish

T = TypeVar("T")

_INTERRUPTED_SECONDS = 3
_LONGEST_ERROR = 20_000


@dataclass(frozen=True)
class InTime(Generic[T]):
    value: T


Work = Callable[[Run, int, str], Awaitable[InTime[T] | None]]
"""Makes one attempt, given its number and the feedback. Gives None if the time ran out."""


async def guard(link: Link, contract: str, work: Work[T], options: calls.SealOptions) -> Guarded[T]:
    run = await calls.seal(link, contract, options)
    before = await calls.standing(link.holding(run.token), run)
    # A run that was sealed again under its idempotency key may be under way, or over.
    if before["attempts_left"] == 0 or (before["attempt"] > 0 and before["verdict"] != "not_done"):
        return Guarded(**fields_of(await calls.result(link, run)), value=None)
    while True:
        try:
            with use_run(run):
                returned = await work(run, before["attempt"] + 1, before["feedback"])
            said = Claim("timed_out") if returned is None else _claim_in(returned.value)
        except Exception as crash:
            after = await _judge_crash(link, run, before, crash)
            if after is None:
                raise
        except GeneratorExit:
            raise
        except BaseException as interruption:
            await _claim_interrupted(link, run, interruption)
            raise
        else:
            result, after = await _judge(link, run, before, said)
            if returned is None or not _may_retry(result, before, after):
                return Guarded(**fields_of(result), value=None if returned is None else returned.value)
        before = after


async def _judge(link: Link, run: Run, before: Json, said: Claim) -> tuple[Result, Json]:
    """
    The agent may have claimed by itself, and the service claims for it at its timeout. The verdict on such a claim is
    older than the agent's last act, so the record is then read again, at no cost in attempts.
    """
    own = link.holding(run.token)
    is_judged = False
    if (await calls.standing(own, run))["attempt"] == before["attempt"]:
        try:
            is_judged = (await calls.claim(link, run, said)).attempt > before["attempt"]
        except DonewhenError as error:
            if error.code != "run_closed":
                raise
    if is_judged:
        result = await calls.result(link, run)
    else:
        result = await calls.check(link, run, said.status, said.message, said.messages)
    return result, await calls.standing(own, run)


def _may_retry(result: Result, before: Json, after: Json) -> bool:
    return bool(result.verdict == "not_done" and after["attempts_left"] > 0 and after["attempt"] > before["attempt"])


async def _judge_crash(link: Link, run: Run, before: Json, crash: Exception) -> Json | None:
    """Gives the run's standing if the agent may try again. The caller gets the agent's error, even in an outage."""
    try:
        result, after = await _judge(link, run, before, _crashed(crash))
    except DonewhenError as error:
        _note(crash, f"donewhen could not judge the crash of {run.id}: {error}")
        return None
    if _may_retry(result, before, after):
        return after
    _note(crash, f"donewhen: {run.id} was claimed as crashed, and is {result.verdict}.")
    return None


async def _claim_interrupted(link: Link, run: Run, interruption: BaseException) -> None:
    """
    Records the crash of a cancelled or interrupted agent, and waits for no verdict. It does so outside the event loop,
    since a task group goes on cancelling whatever its task awaits.
    """
    hurried = link.in_a_hurry(_INTERRUPTED_SECONDS)
    said = _crashed(interruption)

    async def record() -> None:
        try:
            await calls.send_claim(hurried.holding(run.token), run, said, wait=0)
        except DonewhenError as error:
            if error.code in ("run_closed", "claim_pending"):  # An earlier verdict has not seen the agent's last acts.
                with contextlib.suppress(DonewhenError):
                    await calls.check(hurried, run, said.status, said.message, None)

    await link.waiting.call(lambda: finish(record()), daemon=False)


def _crashed(error: BaseException) -> Claim:
    return Claim("crashed", f"{type(error).__name__}: {error}".removesuffix(": ")[:_LONGEST_ERROR])


def _claim_in(value: object) -> Claim:
    if isinstance(value, Claim):
        return value if value.status or value.messages else Claim("done", value.message)
    if isinstance(value, str):
        return Claim("done", value)
    if inspect.isawaitable(value) or isinstance(value, Iterator | AsyncIterator):
        if inspect.iscoroutine(value):
            value.close()
        raise TypeError(
            f"The agent returned a {type(value).__name__}, so its work is not over. "
            "Read a stream to its end inside the function, and await async work under AsyncDonewhen."
        )
    if hasattr(value, "to_input_list"):  # A result of the Agents SDK.
        if getattr(value, "is_complete", True) is False:
            raise TypeError("The agent returned a run that is still streaming. Read its events to the end first.")
        return Claim("done", messages=value)
    status, message, messages = (
        value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
        for name in ("status", "message", "messages")
    )
    return Claim(
        _status_meant(getattr(status, "value", status)),
        message if isinstance(message, str) else None,
        messages if isinstance(messages, list | tuple) and messages else None,
    )


def _status_meant(said: object) -> ClaimStatus:
    """Agents and their frameworks have words of their own, and "failed" must never be taken for a claim of done."""
    word = re.sub(r"[^a-z]", "", said.lower()) if isinstance(said, str) else ""
    if word in ("incomplete", "notdone"):
        return "partial"
    if re.search("fail|error|abort|cancel|timeout", word):
        return "crashed"
    statuses: tuple[ClaimStatus, ...] = get_args(ClaimStatus)
    return next((status for status in statuses if status.replace("_", "") == word), "done")


def _note(error: BaseException, note: str) -> None:
    if sys.version_info >= (3, 11):
        error.add_note(note)
