"""The two ways to wait. The calls are written once, as coroutines, and `BLOCKING` runs them with no event loop."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Waiting(Protocol):
    async def sleep(self, seconds: float) -> None: ...

    async def call(self, blocking: Callable[[], T], *, daemon: bool = True) -> T: ...


class _Blocking:
    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251

    async def call(self, blocking: Callable[[], T], *, daemon: bool = True) -> T:
        return blocking()


class _OnLoop:
    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def call(self, blocking: Callable[[], T], *, daemon: bool = True) -> T:
        """Each call has its own thread: a few that wait for a verdict would fill the loop's shared executor."""
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()

        def work() -> None:
            try:
                future.set_result(blocking())
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=work, name="donewhen", daemon=daemon).start()
        return await asyncio.wrap_future(future)


BLOCKING: Waiting = _Blocking()
ON_LOOP: Waiting = _OnLoop()


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine that waits only through `BLOCKING`, and so never suspends."""
    with contextlib.closing(coroutine):
        try:
            coroutine.send(None)
        except StopIteration as stop:
            value: T = stop.value
            return value
    raise AssertionError("A blocking call was suspended.")
