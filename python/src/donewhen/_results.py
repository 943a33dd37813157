"""What the service answers. Each answer is true only when it is green, so `if result:` means what it seems to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Generic, Literal, TypeVar

Verdict = Literal["done", "not_done", "needs_review", "unknown"]
ClaimStatus = Literal["done", "partial", "gave_up", "crashed", "timed_out", "stopped"]
Json = Mapping[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Run:
    """A sealed run. `token` is for the agent: it serves for this run's turns and claims, and nothing else."""

    id: str
    task: str
    token: str = field(repr=False)
    attempts: int
    timeout: float | None
    """Seconds for each attempt."""
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Claim:
    """What a guarded function may return, to say more. With no `status` it is what `messages` show, else `done`."""

    status: ClaimStatus | None = None
    message: str | None = None
    messages: object = field(default=None, repr=False)


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["pass", "fail", "pending", "unknown"]
    reason: str | None
    hint: str | None


@dataclass(frozen=True)
class Problem:
    kind: str
    name: str
    status: Literal["fail", "unknown"]
    reason: str | None
    hint: str | None


@dataclass(frozen=True)
class Turn:
    """Whether a reply may go out. A run's own token is told no `problems`."""

    run: str
    status: Literal["pass", "fail", "unknown"]
    feedback: str
    problems: tuple[Problem, ...]

    def __bool__(self) -> bool:
        return self.status == "pass"


@dataclass(frozen=True)
class Answer:
    """All that the agent learns from its claim."""

    run: str
    verdict: Verdict
    final: bool
    attempt: int
    attempts_left: int
    feedback: str

    def __bool__(self) -> bool:
        return self.verdict == "done"


@dataclass(frozen=True)
class Gate:
    """Whether the next step may go ahead. `verdict` is None while the run has none that stands."""

    run: str
    verdict: Verdict | None
    final: bool
    state: Literal["working", "judging", "in_review", "unreadable", "holding", "closed"]

    def __bool__(self) -> bool:
        return self.verdict == "done"


@dataclass(frozen=True)
class Result:
    """A verdict with its reasons. `raw` is the whole of it, as `donewhen check --json` prints it."""

    run: str
    contract: str
    verdict: Verdict
    claim: ClaimStatus | None
    finding: Literal["confirmed", "false_completion", "admitted", "crashed", "unclaimed_success"] | None
    attempt: int
    checks: tuple[Check, ...]
    incidents: tuple[Json, ...]
    unexpected: tuple[Json, ...]
    raw: Json = field(repr=False)

    def __bool__(self) -> bool:
        return self.verdict == "done"


@dataclass(frozen=True)
class Guarded(Result, Generic[T]):
    """A result, and what the agent's last attempt returned. That is None if it ran out of time, or did not run."""

    value: T | None = field(repr=False)


def run_from(json: Json) -> Run:
    millis = json["timeout_ms"]
    timeout = None if millis is None else millis / 1000
    return Run(json["run"], json["task"], json["token"], json["attempts"], timeout, tuple(json["warnings"]))


def turn_from(run: str, json: Json) -> Turn:
    problems = tuple(
        Problem(one["kind"], one["name"], one["status"], one.get("reason"), one.get("hint"))
        for one in json.get("problems", ())
    )
    return Turn(run, json["status"], json["feedback"], problems)


def answer_from(json: Json) -> Answer:
    return Answer(json["run"], json["verdict"], json["final"], json["attempt"], json["attempts_left"], json["feedback"])


def gate_from(json: Json) -> Gate:
    return Gate(json["run"], json["verdict"], json["final"], json["state"])


def result_from(json: Json) -> Result:
    return Result(
        run=json["run"],
        contract=json["contract"],
        verdict=json["verdict"],
        claim=json["claim"],
        finding=json["finding"],
        attempt=json["attempt"],
        checks=tuple(Check(one["name"], one["status"], one.get("reason"), one.get("hint")) for one in json["checks"]),
        incidents=tuple(json["incidents"]),
        unexpected=tuple(json["unexpected"]),
        raw=json,
    )


def fields_of(instance: Run | Result) -> dict[str, Any]:
    """Unlike `dataclasses.asdict`, it leaves the values as they are."""
    return {one.name: getattr(instance, one.name) for one in fields(instance)}
