from __future__ import annotations

import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from . import _calls as calls
from ._guard import InTime, guard
from ._link import Link
from ._results import Answer, Claim, ClaimStatus, Gate, Guarded, Result, Run, Turn, fields_of
from ._waiting import BLOCKING, finish

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")


class Donewhen:
    """
    A client of a donewhen service, which threads may share. `url` and `token` default to DONEWHEN_URL and
    DONEWHEN_TOKEN. It tries a service that has stopped answering for `outage_timeout` seconds, and waits
    `verdict_timeout` seconds for a verdict.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        outage_timeout: float = 60,
        verdict_timeout: float = 3600,
    ) -> None:
        self._link = Link(url, token, outage_timeout, verdict_timeout, BLOCKING)

    def __repr__(self) -> str:
        return f"Donewhen({self._link.url!r})"

    def store(self, name: str, contract: calls.ContractSource) -> int:
        """Stores a contract, from a file's path or a dict, and gives its version. The same text keeps its version."""
        return finish(calls.store(self._link, name, contract))

    def seal(self, contract: str, **options: Unpack[calls.SealOptions]) -> Run:
        """Opens a run: freezes the stored contract of this name, and the state before."""
        return finish(calls.seal(self._link, contract, options))

    def turn(self, run: Run | str, messages: object = None, *, message: str | None = None) -> Turn:
        """Asks whether a reply may go out. It is no claim, and uses no attempt."""
        return finish(calls.turn(self._link, run, messages, message))

    def claim(
        self, run: Run | str, status: ClaimStatus | None = None, *, message: str | None = None, messages: object = None
    ) -> Answer:
        """Says how the work ended, and waits for the verdict. An id will do where the client has the run's token."""
        return finish(calls.claim(self._link, run, Claim(status, message, messages)))

    def check(
        self, run: Run | str, claim: ClaimStatus | None = None, *, message: str | None = None, messages: object = None
    ) -> Result:
        """Judges the run now, for its owner. It uses no attempt."""
        return finish(calls.check(self._link, run, claim, message, messages))

    def result(self, run: Run | str) -> Result:
        """The run's latest verdict with its reasons. It waits for one that is on its way."""
        return finish(calls.result(self._link, run))

    def gate(self, run: Run | str, *, wait: float = 0) -> Gate:
        """True only while the verdict is `done`. It waits up to `wait` seconds for a run that is still open."""
        return finish(calls.gate(self._link, run, wait))

    def guard(self, contract: str, work: Callable[[Attempt], T], /, **options: Unpack[calls.SealOptions]) -> Guarded[T]:
        """
        Seals, calls `work`, and claims: `done` if it returns, and `crashed` if it raises. After a red verdict it is
        called again while the run has attempts. An exception from the last attempt is raised here.
        """
        if not callable(work) or inspect.iscoroutinefunction(work):
            raise TypeError("guard takes a contract's name and a plain function. AsyncDonewhen takes an async one.")

        async def attempt(run: Run, number: int, feedback: str) -> InTime[T] | None:
            started = time.monotonic()
            link = self._link.holding(run.token)
            value = work(Attempt(**fields_of(run), attempt=number, feedback=feedback, _link=link))
            return InTime(value) if run.timeout is None or time.monotonic() - started <= run.timeout else None

        return finish(guard(self._link, contract, attempt, options))


@dataclass(frozen=True)
class Attempt(Run):
    """What a guarded function is given. `feedback` is on the attempt before, and empty for the first."""

    attempt: int
    feedback: str
    _link: Link = field(repr=False, compare=False)

    def turn(self, messages: object = None, *, message: str | None = None) -> Turn:
        """Asks whether a reply may go out. If not, give the turn's `feedback` to the model."""
        return finish(calls.turn(self._link, self, messages, message))
