"""Names the run in a PostgreSQL transaction, so that the journal knows whose writes they are."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, overload

from ._calls import id_of
from ._errors import DonewhenError
from ._results import Run

# Local to the transaction: a setting of the session would pass to the next user of a pooled connection.
_TAG = "select set_config('donewhen.run', '{}', true)"
_IDLE = 0


@dataclass
class _Scope:
    """The tasks that were started under a run share this object, and so see it emptied when the run ends."""

    run: str | None


_current: ContextVar[_Scope | None] = ContextVar("donewhen_run", default=None)


class _Connection(Protocol):
    def transaction(self) -> AbstractContextManager[Any]: ...


class _AsyncConnection(Protocol):
    def transaction(self) -> AbstractAsyncContextManager[Any]: ...


Connection = TypeVar("Connection", bound=_Connection)
AsyncConnection = TypeVar("AsyncConnection", bound=_AsyncConnection)


def current_run() -> str | None:
    """The id of the run that this code works for: under `guard` or `use_run`, or in an agent that donewhen launched."""
    scope = _current.get()
    return scope.run if scope else os.environ.get("DONEWHEN_RUN") or None


@contextmanager
def use_run(run: Run | str) -> Iterator[None]:
    """Makes this the current run until the block ends, also in the tasks that it starts."""
    scope = _Scope(id_of(run))
    token = _current.set(scope)
    try:
        yield
    finally:
        scope.run = None
        _current.reset(token)


@overload
def tagged(connection: Connection, run: Run | str | None = None) -> AbstractContextManager[Connection]: ...
@overload
def tagged(
    connection: AsyncConnection, run: Run | str | None = None
) -> AbstractAsyncContextManager[AsyncConnection]: ...
def tagged(connection: Any, run: Run | str | None = None) -> object:
    """
    A transaction on a psycopg connection whose writes belong to `run`, by default the current one. It commits at the
    end of the block, with or without autocommit. Use `async with` on an async connection.
    """
    run = current_run() if run is None else run
    if run is None:
        message = "There is no current run here. Call this before guard or use_run ends, or give the run."
        raise DonewhenError("usage", f"{message} A thread that you start does not inherit it.")
    # Written out, since placeholders differ between psycopg's cursors. `id_of` lets nothing but an id through.
    tag = _TAG.format(id_of(run))
    return _tagged_async(connection, tag) if hasattr(connection, "__aenter__") else _tagged(connection, tag)


@contextmanager
def _tagged(connection: Any, tag: str) -> Iterator[Any]:
    _require_idle(connection)
    with connection.transaction():
        connection.execute(tag, prepare=False)
        yield connection


@asynccontextmanager
async def _tagged_async(connection: Any, tag: str) -> AsyncIterator[Any]:
    _require_idle(connection)
    async with connection.transaction():
        await connection.execute(tag, prepare=False)
        yield connection


def _require_idle(connection: Any) -> None:
    """Inside an open transaction the block would commit nothing, and its tag would outlive it."""
    if not hasattr(connection, "pgconn"):
        raise TypeError("tagged takes a connection of psycopg 3. For a pool, take one with pool.connection().")
    if not connection.closed and connection.info.transaction_status != _IDLE:
        message = "This connection is already in a transaction, which even a select begins."
        raise DonewhenError("usage", f"{message} Commit it first, or move its statements into the block.")
