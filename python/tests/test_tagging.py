"""psycopg and SQLAlchemy on a real journal, directly and behind PgBouncer in transaction mode."""

import asyncio
import json
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest
from psycopg_pool import AsyncConnectionPool, ConnectionPool
from servers import CLI, install_journal, running_pgbouncer, running_postgres, url_of
from sqlalchemy import create_engine, text
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.orm import Session
from test_docs import run_block

from donewhen import AsyncAttempt, AsyncDonewhen, Donewhen, DonewhenError, Result, tagged, use_run

RUN = "run-000000000000"
TOUCH = "update tickets set status = md5(random()::text) where id = {}"


@dataclass
class Shop:
    port: int
    contract: Path

    def tags(self, count: int) -> list[str | None]:
        """Those of the latest writes, oldest first."""
        with psycopg.connect(url_of(self.port, "postgres")) as connection:
            query = "select nullif(run, '') from donewhen_journal.entries order by id desc limit %s"
            return [run for (run,) in connection.execute(query, [count])][::-1]


@pytest.fixture(scope="module")
def shop(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Shop]:
    with running_postgres("fsync=off") as port:
        with psycopg.connect(url_of(port, "postgres")) as connection:
            connection.execute("""
                create role agent login;
                alter role agent set application_name = 'agent';
                create table tickets as select id, 'open' as status from generate_series(1, 20) id;
                alter table tickets add primary key (id);
                grant all on tickets to agent""")
        source = {"postgres": url_of(port, "postgres"), "journal": {"role": "agent"}}
        allow = [{"record": "shop.tickets", "fields": ["status"]}]
        contract = tmp_path_factory.mktemp("shop") / "shop.done.json"
        contract.write_text(json.dumps({"donewhen": 1, "sources": {"shop": source}, "allow": allow}))
        install_journal(contract, url_of(port, "postgres"))
        yield Shop(port, contract)


@pytest.fixture(params=["direct", "pgbouncer"])
def url(request: pytest.FixtureRequest, shop: Shop, donewhen: Donewhen) -> Iterator[str]:
    donewhen.store("shop", shop.contract)
    if request.param == "direct":
        yield url_of(shop.port, "agent")
    else:
        with running_pgbouncer(shop.port, "agent", "postgres", size=1) as bounced:
            yield bounced


def changed(result: Result) -> tuple[str, list[str]]:
    return result.verdict, [change["key"]["id"] for change in result.raw["changes"]]


@pytest.mark.parametrize("autocommit", [False, True])
def test_threads_on_one_pool_keep_their_writes(donewhen: Donewhen, shop: Shop, url: str, autocommit: bool) -> None:
    with ConnectionPool(url, min_size=2, kwargs={"autocommit": autocommit}) as pool, ThreadPoolExecutor() as threads:

        def touch(ticket: int) -> None:
            for _ in range(3):
                with pool.connection() as connection, tagged(connection):
                    connection.execute(TOUCH.format(ticket))

        results = threads.map(lambda ticket: donewhen.guard("shop", lambda run: touch(ticket)), [1, 2, 3])
        assert list(map(changed, results)) == [("done", [ticket]) for ticket in "123"]
        with pool.connection() as connection:
            connection.execute(TOUCH.format(4))
    assert shop.tags(1) == [None]


def test_tasks_on_one_pool_keep_their_writes(async_donewhen: AsyncDonewhen, url: str) -> None:
    async def main() -> list[Result]:
        async with AsyncConnectionPool(url, min_size=2, open=False) as pool:

            async def guarded(ticket: int) -> Result:
                async def agent(run: AsyncAttempt) -> None:
                    async with pool.connection() as connection, tagged(connection):
                        await connection.execute(TOUCH.format(ticket))

                return await async_donewhen.guard("shop", agent)

            return await asyncio.gather(*map(guarded, [1, 2, 3]))

    assert list(map(changed, asyncio.run(main()))) == [("done", [ticket]) for ticket in "123"]


def test_an_open_transaction_and_a_missing_run_are_refused(shop: Shop) -> None:
    with psycopg.connect(url_of(shop.port, "agent")) as connection:
        with pytest.raises(DonewhenError, match="no current run"):
            tagged(connection)
        connection.execute("select 1")
        with pytest.raises(DonewhenError, match="already in a transaction"), tagged(connection, RUN):
            pytest.fail("The block ran.")
        connection.commit()
        with use_run(RUN), tagged(connection):
            connection.execute(TOUCH.format(1))
        assert shop.tags(1) == [RUN]


def test_a_launched_agent_needs_no_code(shop: Shop, url: str, tmp_path: Path) -> None:
    agent = f"import psycopg; psycopg.connect({url!r}, autocommit=True).execute({TOUCH.format(5)!r})"
    command = ["env", f"DONEWHEN_HOME={tmp_path}/home", *CLI, "run", "--json", str(shop.contract), "--"]
    (tmp_path / "work").mkdir()
    result = json.loads(subprocess.check_output([*command, sys.executable, "-c", agent], cwd=tmp_path / "work"))
    with psycopg.connect(url) as other:
        other.execute(TOUCH.format(6))
    assert (result["verdict"], shop.tags(2)) == ("done", [result["run"], None])


def test_the_documented_lines_for_psycopg(donewhen: Donewhen, url: str) -> None:
    with ConnectionPool(url, min_size=1) as pool:
        with use_run(RUN), pool.connection() as connection, tagged(connection):
            connection.execute(TOUCH.format(20))
        result = donewhen.guard("shop", lambda run: run_block("journal.md", "pool.connection()", pool=pool, ticket=20))
    assert changed(result) == ("done", ["20"])


def test_the_documented_lines_for_sqlalchemy(shop: Shop, url: str) -> None:
    url = url.replace("postgresql:", "postgresql+psycopg:")
    engine = create_engine(url, pool_size=1)
    async_engine = create_async_engine(url, pool_size=1)
    for one in (engine, async_engine.sync_engine):
        run_block("journal.md", "listens_for", engine=one)

    async def touch() -> None:
        async with async_engine.begin() as connection:
            await connection.execute(text(TOUCH.format(3)))
        await async_engine.dispose()

    with use_run(RUN), Session(engine) as session:
        for ticket in (1, 2):
            session.execute(text(TOUCH.format(ticket)))
            session.commit()
        asyncio.run(touch())
    with engine.begin() as connection:
        connection.execute(text(TOUCH.format(4)))
    engine.dispose()
    assert shop.tags(4) == [RUN, RUN, RUN, None]
