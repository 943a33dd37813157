from __future__ import annotations

import asyncio
import functools
import inspect
import time
from collections.abc import Awaitable, Callable, Coroutine, Generator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from . import _calls as calls
from ._guard import InTime, guard
from ._link import Link
from ._results import Answer, Claim, ClaimStatus, Gate, Guarded, Result, Run, Turn, fields_of
from ._waiting import ON_LOOP

if TYPE_CHECKING:
    from typing_extensions import Unpack

P = ParamSpec("P")
T = TypeVar("T")


class _Pending(Coroutine[Any, Any, T]):
    """A coroutine with no truth value. A plain one is true, so a forgotten `await` would open every gate."""

    def __init__(self, coroutine: Coroutine[Any, Any, T]) -> None:
        self._coroutine = coroutine

    def __bool__(self) -> bool:
        self.close()
        raise TypeError("This call of donewhen has no answer until it is awaited.")

    def __await__(self) -> Generator[Any, None, T]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def throw(self, *error: Any) -> Any:
        return self._coroutine.throw(*error)

    def close(self) -> None:
        self._coroutine.close()


def _must_be_awaited(call: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    @functools.wraps(call)
    def pending(*args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, T]:
        return _Pending(call(*args, **kwargs))

    return pending


class AsyncDonewhen:
    """The calls of `Donewhen`, for asyncio. None of them blocks the event loop, and each may be cancelled."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        outage_timeout: float = 60,
        verdict_timeout: float = 3600,
    ) -> None:
        self._link = Link(url, token, outage_timeout, verdict_timeout, ON_LOOP)

    def __repr__(self) -> str:
        return f"AsyncDonewhen({self._link.url!r})"

    async def store(self, name: str, contract: calls.ContractSource) -> int:
        return await calls.store(self._link, name, contract)

    async def seal(self, contract: str, **options: Unpack[calls.SealOptions]) -> Run:
        return await calls.seal(self._link, contract, options)

    @_must_be_awaited
    async def turn(self, run: Run | str, messages: object = None, *, message: str | None = None) -> Turn:
        return await calls.turn(self._link, run, messages, message)

    @_must_be_awaited
    async def claim(
        self, run: Run | str, status: ClaimStatus | None = None, *, message: str | None = None, messages: object = None
    ) -> Answer:
        return await calls.claim(self._link, run, Claim(status, message, messages))

    @_must_be_awaited
    async def check(
        self, run: Run | str, claim: ClaimStatus | None = None, *, message: str | None = None, messages: object = None
    ) -> Result:
        return await calls.check(self._link, run, claim, message, messages)

    @_must_be_awaited
    async def result(self, run: Run | str) -> Result:
        return await calls.result(self._link, run)

    @_must_be_awaited
    async def gate(self, run: Run | str, *, wait: float = 0) -> Gate:
        return await calls.gate(self._link, run, wait)

    @_must_be_awaited
    async def guard(
        self, contract: str, work: Callable[[AsyncAttempt], Awaitable[T]], /, **options: Unpack[calls.SealOptions]
    ) -> Guarded[T]:
        """As `Donewhen.guard`. `work` is cancelled at the contract's `timeout`. If this is, it claims a crash."""
        if not callable(work):
            raise TypeError("guard takes a contract's name and an async function.")

        async def attempt(run: Run, number: int, feedback: str) -> InTime[T] | None:
            link = self._link.holding(run.token)
            working = work(AsyncAttempt(**fields_of(run), attempt=number, feedback=feedback, _link=link))
            if not inspect.isawaitable(working):
                raise TypeError("AsyncDonewhen.guard takes an async function. asyncio.to_thread runs a plain one.")
            return InTime(await working) if run.timeout is None else await _within(run.timeout, working)

        return await guard(self._link, contract, attempt, options)


@dataclass(frozen=True)
class AsyncAttempt(Run):
    """As `Attempt`, for an async function."""

    attempt: int
    feedback: str
    _link: Link = field(repr=False, compare=False)

    @_must_be_awaited
    async def turn(self, messages: object = None, *, message: str | None = None) -> Turn:
        return await calls.turn(self._link, self, messages, message)


async def _within(seconds: float, working: Awaitable[T]) -> InTime[T] | None:
    """`wait_for` lets cancelled work clean up before it returns, so the verdict sees that too."""
    deadline = time.monotonic() + seconds

    async def work() -> InTime[T] | asyncio.TimeoutError:
        # A timeout of the agent's own is its crash, and must not be taken for the contract's.
        try:
            return InTime(await working)
        except asyncio.TimeoutError as error:
            return error

    try:
        ended = await asyncio.wait_for(work(), seconds)
    except asyncio.TimeoutError:
        return None
    if isinstance(ended, asyncio.TimeoutError):
        raise ended
    # No timer fires while a function keeps the loop to itself.
    return ended if time.monotonic() <= deadline else None
