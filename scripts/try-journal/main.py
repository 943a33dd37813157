"""
Overlapping conversations of a LangGraph agent under one policy with a journal, while pgbench loads the database.

    npm run build && pip install -r python/requirements-dev.txt ./python
    PYTHONPATH=python/tests python scripts/try-journal/main.py [CONVERSATIONS]
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
from conversations import Conversation, plan
from psycopg_pool import AsyncConnectionPool
from servers import (
    install_journal,
    own_environment,
    program,
    running_pgbouncer,
    running_postgres,
    running_service,
    url_of,
)
from trial import Trial

from donewhen import AsyncDonewhen

HERE = Path(__file__).parent
CONVERSATIONS_PER_CUSTOMER = 5


def main() -> int:
    options = _options()
    own_environment()
    sizes = {"conversations": options.conversations, "customers": options.conversations // CONVERSATIONS_PER_CUSTOMER}
    conversations = plan(sizes["conversations"], sizes["customers"], options.seed)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="donewhen-trial-")))
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="donewhen-home-")))
        port = stack.enter_context(running_postgres())
        policy = _lay_out_shop(port, folder, sizes, conversations)
        agents_url = stack.enter_context(running_pgbouncer(port, "support_agent", "postgres", size=4))
        donewhen = AsyncDonewhen(*stack.enter_context(running_service(folder, home)))
        stack.enter_context(_load(port, options.rate, sizes))

        async def hold_conversations() -> Trial:
            await donewhen.store("policy", policy)
            agents = AsyncConnectionPool(agents_url, min_size=8, timeout=600, open=False)
            job = AsyncConnectionPool(url_of(port, "billing"), min_size=2, timeout=600, open=False)
            async with agents, job:
                trial = Trial(donewhen, agents, job, conversations, options.pause or len(conversations) / 5)
                await trial.run()
            return trial

        started = time.monotonic()
        trial = asyncio.run(hold_conversations())
        print(json.dumps(_report(trial, time.monotonic() - started, port, home), indent=2))
    return 1 if trial.wrong_verdicts or trial.wrong_turns else 0


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("conversations", nargs="?", type=int, default=500, help="at least 10 (default: 500)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rate", type=int, default=200, help="pgbench's transactions a second (default: 200)")
    parser.add_argument(
        "--pause", type=float, help="a customer's longest pause in seconds (default: conversations / 5)"
    )
    options = parser.parse_args()
    if options.conversations < 10:
        parser.error("give at least 10 conversations, since a tenth of them are wrong")
    return options


def _lay_out_shop(port: int, folder: Path, sizes: dict[str, int], conversations: list[Conversation]) -> Path:
    """Gives the policy's file."""
    owner = url_of(port, "postgres")
    subprocess.run([program("pgbench"), "--initialize", "--scale=10", owner], check=True, capture_output=True)
    variables = [f"--variable={name}={value}" for name, value in {**sizes, "ON_ERROR_STOP": 1}.items()]
    subprocess.run([program("psql"), "-qX", *variables, "-f", HERE / "shop.sql", owner], check=True)
    with psycopg.connect(owner) as connection:
        lost = [one.order for one in conversations if one.kind in ("hold", "corrected")]
        connection.execute("insert into carrier_exceptions (order_id, state) select unnest(%s::int[]), 'open'", [lost])
    policy = folder / "policy.done.yaml"
    policy.write_text((HERE / policy.name).read_text().replace("SHOP_URL", json.dumps(url_of(port, "reader"))))
    install_journal(policy, owner)
    return policy


@contextmanager
def _load(port: int, rate: int, sizes: dict[str, int]) -> Iterator[None]:
    """Four in five transactions are pgbench's own, and the fifth is the billing job."""
    scripts = ["--builtin=tpcb-like@4", f"--file={HERE / 'billing.sql'}@1"]
    variables = [f"--define={name}={value}" for name, value in sizes.items()]
    flags = ["--no-vacuum", "--client=4", f"--rate={rate}", "--time=86400"]
    with subprocess.Popen(
        [program("pgbench"), *scripts, *variables, *flags, url_of(port, "billing")], stdout=subprocess.DEVNULL
    ) as pgbench:
        try:
            yield
            assert pgbench.poll() is None, "pgbench stopped early."
        finally:
            pgbench.kill()


def _report(trial: Trial, seconds: float, port: int, home: Path) -> dict[str, object]:
    with psycopg.connect(url_of(port, "postgres")) as connection:
        ((size, transactions, entries),) = connection.execute("""
            select pg_database_size(current_database()), (select count(*) from pgbench_history),
                (select count(*) from donewhen_journal.entries)""")
    percentiles = statistics.quantiles(trial.turn_seconds, n=100, method="inclusive")
    return {
        "conversations": dict(Counter(one.kind for one in trial.conversations).most_common()),
        "right_verdicts": len(trial.conversations) - len(trial.wrong_verdicts),
        "wrong_verdicts": trial.wrong_verdicts,
        "right_turns": len(trial.turn_seconds) - len(trial.wrong_turns),
        "wrong_turns": trial.wrong_turns,
        "turn_ms": {f"p{rank}": round(percentiles[rank - 1] * 1000) for rank in (50, 95, 99)},
        "seconds": round(seconds),
        "tpcb_per_second": round(transactions / seconds),
        "journal_entries": entries,
        "database_mb": round(size / 1e6),
        "home_mb": round(sum(file.stat().st_size for file in home.rglob("*") if file.is_file()) / 1e6, 1),
    }


if __name__ == "__main__":
    sys.exit(main())
