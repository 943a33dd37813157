"""The service's routes, for both clients."""

import os
import re
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import TypedDict, TypeVar, get_args
from urllib.parse import quote

from ._encoding import json_text, param_text
from ._errors import DonewhenError
from ._link import Link, pauses, seconds_in
from ._results import (
    Answer,
    Claim,
    Gate,
    Json,
    Result,
    Run,
    Turn,
    Verdict,
    answer_from,
    gate_from,
    result_from,
    run_from,
    turn_from,
)

T = TypeVar("T")
Param = str | int | float | Decimal | bool | date | uuid.UUID | Enum
ContractSource = str | os.PathLike[str] | Mapping[str, object]

# What the service is asked to wait in one request. Proxies tend to give up at a minute.
_WAIT_SECONDS = 25
_DECIDED = ("holding", "closed", "unreadable")


class SealOptions(TypedDict, total=False):
    params: Mapping[str, Param]
    version: int
    variant: str
    level: str
    agent: str
    """A name to group runs by."""
    workspace: str | os.PathLike[str]
    """Where the sources' paths start, on the service's machine."""
    allow_already_done: bool
    idempotency_key: str
    """The same key gives the same run again."""


async def store(link: Link, name: str, contract: ContractSource) -> int:
    text = json_text(contract).encode() if isinstance(contract, Mapping) else await _read(link, Path(contract))
    stored = await link.send("PUT", f"/v1/contracts/{quote(name, safe='')}", text)
    return _parsed(link, lambda json: int(json["version"]), stored)


async def seal(link: Link, contract: str, options: SealOptions) -> Run:
    if not isinstance(contract, str) or re.search(r"[\\/]|\.(?:ya?ml|json)$", contract, re.IGNORECASE):
        raise DonewhenError("usage", "Give the name of a stored contract. store(name, path) stores one.")
    for name in options.keys() - SealOptions.__optional_keys__:
        raise TypeError(f"There is no option {name!r}. There are: {', '.join(SealOptions.__annotations__)}.")
    key = options.get("idempotency_key")
    if key is not None and not re.fullmatch(r"[!-~]+( +[!-~]+)*", key):
        raise DonewhenError("usage", "idempotency_key takes printable ASCII text.")
    params = {name: param_text(name, value) for name, value in (options.get("params") or {}).items()}
    body = _body({**options, "contract": contract, "params": params, "idempotency_key": None})
    return _parsed(link, run_from, await link.send("POST", "/v1/runs", body, key or str(uuid.uuid4())))


async def turn(link: Link, run: Run | str, messages: object, message: str | None) -> Turn:
    body = _body({"messages": messages, "message": message})
    return _parsed(link, lambda json: turn_from(id_of(run), json), await _ask(link, "POST", run, "/turns", body))


async def claim(link: Link, run: Run | str, said: Claim) -> Answer:
    link = link.holding(run.token) if isinstance(run, Run) else link
    wait = min(_WAIT_SECONDS, link.verdict)

    async def look() -> Json:
        answer = await standing(link, run, wait)
        return await send_claim(link, run, said, wait) if answer.get("reopened") else answer

    answer = await _judged_in_turn(link, run, lambda: send_claim(link, run, said, wait), look)
    return _parsed(link, answer_from, answer)


async def send_claim(link: Link, run: Run | str, said: Claim, wait: float) -> Json:
    """Needs the run's own token, as `standing` does."""
    body = _body({"status": said.status, "message": said.message, "messages": said.messages})
    return await _ask(link, "POST", run, f"/claim?wait={wait}", body, str(uuid.uuid4()))


async def standing(link: Link, run: Run | str, wait: float = 0) -> Json:
    return await _ask(link, "GET", run, f"/claim?wait={wait}")


async def check(link: Link, run: Run | str, status: str | None, message: str | None, messages: object) -> Result:
    body = _body({"claim": status, "message": message, "messages": messages})
    route = f"/check?wait={min(_WAIT_SECONDS, link.verdict)}"
    judged = await _judged_in_turn(link, run, lambda: _ask(link, "POST", run, route, body), lambda: _latest(link, run))
    return _parsed(link, result_from, judged)


async def result(link: Link, run: Run | str) -> Result:
    judged = await _until_judged(link, run, await _latest(link, run), lambda: _latest(link, run))
    return _parsed(link, result_from, judged)


async def gate(link: Link, run: Run | str, wait: float) -> Gate:
    deadline = time.monotonic() + seconds_in("wait", wait)
    waits = pauses()
    while True:
        left = max(0, min(_WAIT_SECONDS, link.verdict, deadline - time.monotonic()))
        found = _parsed(link, gate_from, await _ask(link, "GET", run, f"/gate?wait={left:.3f}"))
        if found.state in _DECIDED or time.monotonic() >= deadline:
            return found
        await link.waiting.sleep(max(0, min(next(waits), deadline - time.monotonic())))


def id_of(run: Run | str) -> str:
    name = run.id if isinstance(run, Run) else run
    if isinstance(name, str) and re.fullmatch(r"run-[0-9a-f]+", name):
        return name
    # What was given is not quoted, since it may be the run's token.
    raise DonewhenError("usage", "Give a run, or its id, which starts with run-.")


async def _latest(link: Link, run: Run | str) -> Json:
    """The gate is asked first, because the run itself shows the old verdict while a new claim is being judged."""
    found = await _ask(link, "GET", run, "/gate")
    if found.get("reopened"):  # A turn has withdrawn the verdict, and no other comes unasked.
        return await _ask(link, "POST", run, f"/check?wait={min(_WAIT_SECONDS, link.verdict)}", b"{}")
    return found if found.get("verdict") is None else await _ask(link, "GET", run, "")


async def _judged_in_turn(
    link: Link, run: Run | str, ask: Callable[[], Awaitable[Json]], look: Callable[[], Awaitable[Json]]
) -> Json:
    """Where an earlier claim is still being judged, waits for that verdict and asks again."""
    try:
        answer = await ask()
    except DonewhenError as refusal:
        if refusal.code != "claim_pending":
            raise
        try:
            await _until_judged(link, run, await look(), look)
        except DonewhenError:
            # If the earlier verdict never comes, the refusal is the truth: nothing was recorded.
            raise refusal from None
        answer = await ask()
    return await _until_judged(link, run, answer, look)


async def _until_judged(link: Link, run: Run | str, answer: Json, look: Callable[[], Awaitable[Json]]) -> Json:
    deadline = time.monotonic() + link.verdict
    waits = pauses()
    while answer.get("verdict", "") is None:
        if answer.get("state") == "working" and not answer.get("reopened"):
            raise DonewhenError("usage", f"{id_of(run)} has no verdict to wait for. Claim it or check it first.")
        if time.monotonic() >= deadline:
            message = f"The service has recorded this, and has no verdict on {id_of(run)} yet."
            raise DonewhenError("claim_pending", f"{message} Check that a worker is running.")
        await link.waiting.sleep(next(waits))
        answer = await look()
    if answer.get("verdict") not in get_args(Verdict):
        raise link.not_ours("no verdict")
    return answer


async def _ask(
    link: Link, method: str, run: Run | str, route: str, body: bytes | None = None, key: str | None = None
) -> Json:
    answer = await link.send(method, f"/v1/runs/{id_of(run)}{route}", body, key)
    if answer.get("run", id_of(run)) != id_of(run):
        raise link.not_ours("another run")
    return answer


def _body(fields: Mapping[str, object]) -> bytes:
    return json_text({name: value for name, value in fields.items() if value is not None}).encode()


def _parsed(link: Link, parse: Callable[[Json], T], json: Json) -> T:
    try:
        return parse(json)
    except (KeyError, TypeError, ValueError):
        raise link.not_ours("fields missing") from None


async def _read(link: Link, path: Path) -> bytes:
    try:
        return await link.waiting.call(path.read_bytes)
    except OSError as error:
        raise DonewhenError("contract_not_found", f"Cannot read {path}: {error.strerror}.") from None
