import pickle
import threading
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path

import pytest
from conftest import Desk, Service

from donewhen import Donewhen, DonewhenError

NEVER_SOLVED = [{"name": "no ticket is solved", "record": "desk.tickets", "where": {"status": "solved"}}]


def test_a_run_is_sealed_claimed_and_opens_the_gate(donewhen: Donewhen, desk: Desk) -> None:
    run = donewhen.seal(desk.name, agent="support-v3")
    assert run.task == "Put ticket 1 on hold."
    assert not donewhen.gate(run)
    desk.set()
    assert donewhen.claim(run, message="It is on hold.")
    assert donewhen.gate(run.id)
    result = donewhen.result(run)
    assert (result.verdict, result.finding, result.raw["isolation"]) == ("done", "confirmed", "remote")


def test_nothing_about_a_false_completion_is_true(donewhen: Donewhen, desk: Desk) -> None:
    run = donewhen.seal(desk.name)
    answer = donewhen.claim(run)
    result = donewhen.result(run)
    assert not any([answer, result, donewhen.gate(run), donewhen.check(run)])
    assert (answer.feedback, answer.attempts_left, answer.final) == ("not done\n- Hold it.", 0, True)
    assert (result.finding, result.checks[0].status, result.checks[0].hint) == ("false_completion", "fail", "Hold it.")


def test_a_review_and_an_unreadable_source_keep_the_gate_shut(donewhen: Donewhen, desk: Desk) -> None:
    desk.store(done=[{"review": "Is it polite?"}])
    reviewed = donewhen.seal(desk.name)
    unread = donewhen.seal(desk.name)
    answers = [donewhen.claim(reviewed)]
    desk.file.unlink()
    answers.append(donewhen.claim(unread))
    assert [answer.verdict for answer in answers] == ["needs_review", "unknown"]
    assert not any([*answers, donewhen.gate(reviewed, wait=0.1), donewhen.gate(unread, wait=30)])


def test_a_gate_waits_for_the_claim(donewhen: Donewhen, desk: Desk) -> None:
    run = donewhen.seal(desk.name)
    desk.set()
    claiming = threading.Timer(0.2, donewhen.claim, [run])
    claiming.start()
    assert donewhen.gate(run, wait=30)
    claiming.join()


def test_a_runs_token_serves_for_that_run_alone(donewhen: Donewhen, desk: Desk, service: Service) -> None:
    run = donewhen.seal(desk.name)
    agent = Donewhen(service.url, run.token)
    desk.set()
    assert agent.turn(run.id, message="One moment.")
    assert agent.claim(run.id)
    with pytest.raises(DonewhenError) as refusal:
        agent.result(run.id)
    assert refusal.value.code == "forbidden"


def test_a_turn_names_its_problems_and_withdraws_a_verdict(donewhen: Donewhen, desk: Desk) -> None:
    desk.store(never=NEVER_SOLVED)
    run = donewhen.seal(desk.name)
    desk.set()
    assert donewhen.claim(run)
    desk.set("solved", ticket=2)
    turn = donewhen.turn(run, [{"role": "assistant", "content": "Anything else?"}])
    assert not turn
    assert (turn.problems[0].kind, turn.problems[0].name) == ("never", "no ticket is solved")
    assert not donewhen.gate(run)
    assert donewhen.result(run).verdict == "not_done"


def test_a_verdict_that_is_late_can_be_fetched_later(donewhen: Donewhen, desk: Desk, service: Service) -> None:
    desk.store(retry_for="30s")
    run = donewhen.seal(desk.name)
    with pytest.raises(DonewhenError, match="no verdict on run-") as late:
        Donewhen(service.url, service.token, verdict_timeout=0.1).claim(run)
    assert late.value.code == "claim_pending"
    assert donewhen.gate(run).state == "judging"
    desk.set()
    assert donewhen.result(run)


def test_a_result_is_not_awaited_where_nobody_has_claimed(donewhen: Donewhen, desk: Desk) -> None:
    with pytest.raises(DonewhenError, match="Claim it or check it first"):
        donewhen.result(donewhen.seal(desk.name))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Decimal("12345678901234567890.123456789012345678901"), "12345678901234567890.123456789012345678901"),
        (Decimal("1E+2"), "100"),
        (2**70 + 1, "1180591620717411303425"),
        (1e-7, "0.0000001"),
        (True, "true"),
        ("Zoë \U0001f600", "Zoë \U0001f600"),
    ],
)
def test_a_parameter_arrives_exactly(donewhen: Donewhen, desk: Desk, value: Decimal | int | str, text: str) -> None:
    desk.store(params={"amount": "string"}, task="${amount}")
    assert donewhen.seal(desk.name, params={"amount": value}).task == text


def test_a_decimal_in_a_contract_stays_a_number(donewhen: Donewhen, desk: Desk) -> None:
    amount = Decimal("0.10000000000000000001")
    desk.store(done=[{"record": "desk.tickets", "where": {"id": 1}, "expect": {"amount": {"gte": amount}}}])
    run = donewhen.seal(desk.name)
    desk.sql("update tickets set amount = '0.1' where id = 1")
    assert donewhen.check(run).verdict == "not_done"
    desk.sql("update tickets set amount = ? where id = 1", str(amount))
    assert donewhen.check(run)


def test_a_file_is_stored_once(donewhen: Donewhen, desk: Desk, tmp_path: Path) -> None:
    file = tmp_path / "idle.done.yaml"
    sources = f"{{ desk: {{ sqlite: {desk.file.name} }} }}"
    file.write_text(f"donewhen: 1\ntask: Café\nsources: {sources}\ndone: nothing\n", "utf8")
    assert [donewhen.store(desk.name, file), donewhen.store(desk.name, str(file))] == [2, 2]
    assert donewhen.seal(desk.name).task == "Café"


def test_errors_have_the_services_codes(donewhen: Donewhen, desk: Desk, service: Service) -> None:
    run = donewhen.seal(desk.name, idempotency_key=desk.name)
    donewhen.claim(run)
    calls: dict[str, Callable[[], object]] = {
        "unauthorized": lambda: Donewhen(service.url, "dw_tok-wrong").gate(run),
        "contract_not_found": lambda: donewhen.seal("no-such-contract"),
        "unknown_run": lambda: donewhen.gate("run-000000000000"),
        "run_closed": lambda: donewhen.claim(run),
        "idempotency_conflict": lambda: donewhen.seal(desk.name, agent="other", idempotency_key=desk.name),
        "invalid_log": lambda: donewhen.turn(run, [{"no": "format"}]),
        "too_large": lambda: donewhen.turn(run, message="x" * 20_000_000),
    }
    for code, call in calls.items():
        with pytest.raises(DonewhenError) as refusal:
            call()
        assert pickle.loads(pickle.dumps(refusal.value)).code == code


def test_mistakes_are_refused_before_anything_is_sealed(donewhen: Donewhen, desk: Desk) -> None:
    with pytest.raises(DonewhenError, match='"amount" is Decimal'):
        donewhen.seal(desk.name, params={"amount": Decimal("NaN")})
    with pytest.raises(DonewhenError, match=r"store\(name, path\)"):
        donewhen.seal("late-delivery.done.yaml")
    with pytest.raises(TypeError, match="no option 'param'"):
        donewhen.seal(desk.name, param={})  # type: ignore[call-arg]
    with pytest.raises(DonewhenError, match="starts with run-"):
        donewhen.gate("../key")
    assert desk.runs() == []
