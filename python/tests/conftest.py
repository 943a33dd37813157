"""The tests run against the real service, from the checkout's build."""

import json
import sqlite3
import urllib.request
import uuid
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from servers import own_environment, running_service

from donewhen import AsyncDonewhen, Donewhen

own_environment()


@dataclass
class Service:
    url: str
    token: str
    folder: Path

    def get(self, path: str) -> Any:
        request = urllib.request.Request(f"{self.url}/v1{path}", headers={"Authorization": f"Bearer {self.token}"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)


class Desk:
    """A database of one test's own with two open tickets, and a stored contract that wants the first on hold."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.name = f"desk-{uuid.uuid4().hex}"
        self.file = service.folder / f"{self.name}.db"
        self.sql("create table tickets (id integer primary key, status text, amount text)")
        self.sql("insert into tickets values (1, 'open', null), (2, 'open', null)")
        self.store()

    def store(self, **keys: object) -> None:
        contract = {
            "donewhen": 1,
            "task": "Put ticket 1 on hold.",
            "sources": {"desk": {"sqlite": self.file.name}},
            "done": [{"record": "desk.tickets", "where": {"id": 1}, "expect": {"status": "hold"}, "hint": "Hold it."}],
        }
        given = {key: value for key, value in {**contract, **keys}.items() if value is not None}
        Donewhen(self.service.url, self.service.token).store(self.name, given)

    def sql(self, statement: str, *values: object) -> None:
        with closing(sqlite3.connect(self.file, isolation_level=None)) as connection:
            connection.execute(statement, values)

    def set(self, status: str = "hold", ticket: int = 1) -> None:
        self.sql("update tickets set status = ? where id = ?", status, ticket)

    def runs(self) -> list[str]:
        return [run["run"] for run in self.service.get(f"/runs?contract={self.name}")["runs"]]

    def claims(self) -> list[tuple[str, str | None]]:
        (run,) = self.runs()
        return [(one["status"], one.get("message")) for one in self.service.get(f"/runs/{run}/history")["claims"]]


@pytest.fixture(scope="session")
def service(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Service]:
    folder = tmp_path_factory.mktemp("service")
    with running_service(folder, tmp_path_factory.mktemp("home")) as (url, token):
        yield Service(url, token, folder)


@pytest.fixture
def desk(service: Service) -> Desk:
    return Desk(service)


@pytest.fixture
def donewhen(service: Service) -> Donewhen:
    return Donewhen(service.url, service.token)


@pytest.fixture
def async_donewhen(service: Service) -> AsyncDonewhen:
    return AsyncDonewhen(service.url, service.token)
