import asyncio
import time
from collections.abc import Iterator
from types import SimpleNamespace

import anyio
import pytest
from conftest import Desk, Service

from donewhen import AsyncAttempt, AsyncDonewhen, Attempt, Claim, Donewhen, DonewhenError, current_run


def test_it_gives_the_agents_own_value(donewhen: Donewhen, desk: Desk) -> None:
    value = object()

    def agent(run: Attempt) -> object:
        desk.set()
        assert current_run() == run.id
        assert run.turn(message="One moment.")
        return value

    result = donewhen.guard(desk.name, agent)
    assert result
    assert result.value is value
    assert current_run() is None


def test_a_red_agent_tries_again_with_feedback(donewhen: Donewhen, desk: Desk) -> None:
    desk.store(attempts=3)
    heard = []

    def agent(run: Attempt) -> str:
        heard.append((run.attempt, run.feedback))
        if run.feedback:
            desk.set()
        return f"Try {run.attempt}."

    result = donewhen.guard(desk.name, agent)
    assert (result.verdict, result.value) == ("done", "Try 2.")
    assert heard == [(1, ""), (2, "not done\n- Hold it.")]


def test_a_crash_is_claimed_and_the_last_one_raised(donewhen: Donewhen, desk: Desk) -> None:
    desk.store(attempts=2)

    def agent(run: Attempt) -> None:
        raise LookupError(f"try {run.attempt}")

    with pytest.raises(LookupError, match="try 2"):
        donewhen.guard(desk.name, agent)
    assert desk.claims() == [("crashed", "LookupError: try 1"), ("crashed", "LookupError: try 2")]


def test_an_interruption_is_claimed_and_not_tried_again(donewhen: Donewhen, desk: Desk) -> None:
    desk.store(attempts=2)

    def agent(run: Attempt) -> None:
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        donewhen.guard(desk.name, agent)
    assert desk.claims() == [("crashed", "KeyboardInterrupt")]


def test_an_interruption_withdraws_a_green_from_before(donewhen: Donewhen, desk: Desk) -> None:
    def agent(run: Attempt) -> None:
        desk.set()
        assert donewhen.claim(run)
        desk.set("solved")
        raise SystemExit

    with pytest.raises(SystemExit):
        donewhen.guard(desk.name, agent)
    assert donewhen.gate(desk.runs()[0], wait=30).verdict == "not_done"


@pytest.mark.parametrize(
    ("value", "claim", "finding"),
    [
        (None, "done", "false_completion"),
        (Claim("gave_up", "No such order."), "gave_up", "admitted"),
        ({"status": "FAILED"}, "crashed", "crashed"),
        (SimpleNamespace(status="not done"), "partial", "admitted"),
    ],
)
def test_what_is_returned_is_the_claim(donewhen: Donewhen, desk: Desk, value: object, claim: str, finding: str) -> None:
    result = donewhen.guard(desk.name, lambda run: value)
    assert (bool(result), result.claim, result.finding) == (False, claim, finding)


def test_work_that_has_not_begun_is_never_claimed_as_done(donewhen: Donewhen, desk: Desk) -> None:
    desk.store(done="nothing")

    async def later(run: Attempt) -> None:
        desk.set()

    def stream(run: Attempt) -> Iterator[str]:
        desk.set()
        yield "Done."

    with pytest.raises(TypeError, match="AsyncDonewhen"):
        donewhen.guard(desk.name, later)
    assert desk.runs() == []
    with pytest.raises(TypeError, match="returned a coroutine"):
        donewhen.guard(desk.name, lambda run: later(run))
    with pytest.raises(TypeError, match="returned a generator"):
        donewhen.guard(desk.name, stream)
    assert [donewhen.result(run).claim for run in desk.runs()] == ["crashed", "crashed"]


def test_a_green_from_before_the_agents_last_act_does_not_stand(donewhen: Donewhen, desk: Desk) -> None:
    def agent(run: Attempt) -> None:
        desk.set()
        assert donewhen.claim(run)
        desk.set("solved")

    assert donewhen.guard(desk.name, agent).verdict == "not_done"
    assert not donewhen.gate(desk.runs()[0])


def test_a_late_agent_is_judged_on_what_it_left(donewhen: Donewhen, desk: Desk) -> None:
    desk.store(timeout="2s", attempts=2)

    def agent(run: Attempt) -> str:
        desk.set()
        started = time.monotonic()
        assert donewhen.gate(run, wait=30)
        desk.set("solved")
        time.sleep(max(0, started + 2.1 - time.monotonic()))
        return "Done."

    result = donewhen.guard(desk.name, agent)
    assert (result.verdict, result.claim, result.value) == ("not_done", "timed_out", None)


def test_a_key_that_was_used_gives_its_result_and_runs_nothing(donewhen: Donewhen, desk: Desk) -> None:
    first = donewhen.guard(desk.name, lambda run: desk.set(), idempotency_key=desk.name)
    again = donewhen.guard(desk.name, lambda run: pytest.fail("It ran again."), idempotency_key=desk.name)
    assert (again.run, again.verdict) == (first.run, "done")


def test_the_blocking_client_works_inside_an_event_loop(donewhen: Donewhen, desk: Desk) -> None:
    async def notebook() -> bool:
        return bool(donewhen.guard(desk.name, lambda run: desk.set()))

    assert asyncio.run(notebook())


def test_async_agents_overlap_and_each_knows_its_run(async_donewhen: AsyncDonewhen, service: Service) -> None:
    desks = [Desk(service) for _ in range(4)]
    started: list[str] = []

    async def guarded(desk: Desk, status: str) -> tuple[str, bool]:
        async def agent(run: AsyncAttempt) -> str | None:
            started.append(run.id)
            while len(started) < len(desks):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            desk.set(status)
            await run.turn(message="One moment.")
            return await asyncio.to_thread(current_run)

        result = await async_donewhen.guard(desk.name, agent)
        return result.verdict, result.value == result.run

    async def main() -> list[tuple[str, bool]]:
        return await asyncio.gather(*map(guarded, desks, ["hold", "solved"] * 2))

    assert asyncio.run(main()) == [("done", True), ("not_done", True)] * 2


def test_waiting_gates_hold_up_neither_the_loop_nor_each_other(async_donewhen: AsyncDonewhen, desk: Desk) -> None:
    async def main() -> None:
        run = await async_donewhen.seal(desk.name)
        # More than the loop's own executor has threads.
        gates = [asyncio.create_task(async_donewhen.gate(run, wait=20)) for _ in range(40)]
        await asyncio.sleep(0.1)
        await asyncio.to_thread(desk.set)
        assert await async_donewhen.claim(run)
        assert all(await asyncio.gather(*gates))

    asyncio.run(main())


def test_a_worker_that_outlives_its_guard_has_no_run(async_donewhen: AsyncDonewhen, desk: Desk) -> None:
    async def main() -> str | None:
        is_over = asyncio.Event()

        async def worker() -> str | None:
            await is_over.wait()
            return current_run()

        async def agent(run: AsyncAttempt) -> list[asyncio.Task[str | None]]:
            return [asyncio.create_task(worker())]

        workers = (await async_donewhen.guard(desk.name, agent)).value
        assert workers
        is_over.set()
        return await workers[0]

    assert asyncio.run(main()) is None


def test_a_forgotten_await_opens_no_gate(async_donewhen: AsyncDonewhen) -> None:
    with pytest.raises(TypeError, match="until it is awaited"):
        bool(async_donewhen.gate("run-000000000000"))


def test_a_cancelled_guard_claims_a_crash(async_donewhen: AsyncDonewhen, desk: Desk) -> None:
    async def main() -> None:
        # As in a web server whose client has gone: the scope cancels every await that follows, too.
        with anyio.CancelScope() as scope:

            async def agent(run: AsyncAttempt) -> None:
                scope.cancel()
                await asyncio.sleep(60)

            await async_donewhen.guard(desk.name, agent)
        assert scope.cancelled_caught
        assert (await async_donewhen.gate(desk.runs()[0], wait=30)).verdict == "not_done"

    asyncio.run(main())
    assert [status for status, _ in desk.claims()] == ["crashed"]


def test_an_async_agent_is_stopped_at_the_timeout(async_donewhen: AsyncDonewhen, desk: Desk) -> None:
    desk.store(timeout="1s")

    async def agent(run: AsyncAttempt) -> None:
        desk.set()
        try:
            await asyncio.sleep(600)
        finally:
            desk.set("solved")

    result = asyncio.run(async_donewhen.guard(desk.name, agent))
    assert (result.verdict, result.claim) == ("not_done", "timed_out")


def test_a_timeout_of_the_agents_own_is_its_crash(async_donewhen: AsyncDonewhen, desk: Desk) -> None:
    desk.store(timeout="10m")
    with pytest.raises(asyncio.TimeoutError):
        asyncio.run(async_donewhen.guard(desk.name, lambda run: asyncio.wait_for(asyncio.sleep(60), 0.01)))
    assert desk.claims() == [("crashed", "TimeoutError")]


def test_a_refused_seal_runs_no_agent(donewhen: Donewhen, desk: Desk) -> None:
    desk.set()
    with pytest.raises(DonewhenError) as refusal:
        donewhen.guard(desk.name, lambda run: pytest.fail("It ran."))
    assert refusal.value.code == "already_done"
