"""A service and a token. Every request that is made here is safe to repeat, so all are tried again."""

import contextlib
import copy
import functools
import http.client
import json
import math
import os
import re
import socket
import ssl
import time
from collections.abc import Iterator
from urllib.parse import SplitResult, urlsplit

from ._errors import DonewhenError
from ._results import Json
from ._waiting import BLOCKING, Waiting

# A service that has never answered is more likely mistyped than restarting, so it gets less time.
_FIRST_CONTACT_SECONDS = 2
_CONNECT_SECONDS = 10
_REQUEST_SECONDS = 300
_TRANSIENT = (429, 502, 503, 504)


class Link:
    def __init__(self, url: str | None, token: str | None, outage: float, verdict: float, waiting: Waiting) -> None:
        self._address = _address_in(os.environ.get("DONEWHEN_URL", "") if url is None else url)
        self._token = _token_in(os.environ.get("DONEWHEN_TOKEN", "") if token is None else token)
        self._has_answered = False
        self.url = self._address.geturl()
        self.outage = seconds_in("outage_timeout", outage)
        self.verdict = seconds_in("verdict_timeout", verdict)
        self.waiting = waiting

    def holding(self, token: str) -> "Link":
        """The same service, as the holder of another token."""
        link = copy.copy(self)
        link._token = _token_in(token)
        return link

    def in_a_hurry(self, seconds: float) -> "Link":
        """The same service, with no event loop, little patience and no wait for a verdict."""
        link = copy.copy(self)
        link.waiting = BLOCKING
        link.outage = min(self.outage, seconds)
        link.verdict = 0
        return link

    async def send(self, method: str, path: str, body: bytes | None = None, key: str | None = None) -> Json:
        """`key` makes a request that is sent again count once."""
        failing_since = math.inf
        waits = pauses()
        while isinstance(answer := await self._send_once(method, path, body, key), DonewhenError):
            failing_since = min(failing_since, time.monotonic())
            limit = self.outage if self._has_answered else min(self.outage, _FIRST_CONTACT_SECONDS)
            if time.monotonic() >= failing_since + limit:
                raise answer
            await self.waiting.sleep(next(waits))
        return answer

    async def _send_once(self, method: str, path: str, body: bytes | None, key: str | None) -> Json | DonewhenError:
        """Returns the answer, or a failure that is worth retrying. Any other failure is raised."""
        exchange = _Exchange(self._address, self._token, max(1, min(_REQUEST_SECONDS, self.verdict + self.outage)))
        try:
            status, text = await self.waiting.call(lambda: exchange.run(method, path, body, key))
        except ssl.SSLCertVerificationError as error:
            message = f"The certificate of {self.url} is not trusted: {error.verify_message}."
            raise DonewhenError("unavailable", f"{message} SSL_CERT_FILE names a private authority.") from None
        except (OSError, http.client.HTTPException) as error:
            return DonewhenError("unavailable", f"Cannot reach the service at {self.url}: {error}.")
        finally:
            exchange.abandon()
        self._has_answered = True
        answer = _object_in(text)
        # A gate that is shut answers 409, and is no error.
        is_shut_gate = status == 409 and "state" in answer and answer.get("verdict") != "done"
        if answer and (200 <= status < 300 or is_shut_gate):
            return answer
        match answer:
            case {"error": {"code": str(code), "message": str(message)}}:
                failure = DonewhenError(code, message)
            case _:
                failure = self.not_ours(f"HTTP {status}")
        if status in _TRANSIENT:
            return failure
        raise failure

    def not_ours(self, what: str) -> DonewhenError:
        message = f"{self.url} answered with {what}. Check that it is a donewhen service's own address."
        return DonewhenError("unavailable", message)


class _Exchange:
    """One request. `http.client` follows no redirect and uses no proxy, so the token goes nowhere else."""

    def __init__(self, address: SplitResult, token: str, timeout: float) -> None:
        self._address = address
        self._token = token
        self._timeout = timeout
        self._socket: socket.socket | None = None
        self._is_abandoned = False

    def run(self, method: str, path: str, body: bytes | None, key: str | None) -> tuple[int, bytes]:
        with contextlib.closing(self._connection()) as connection:
            connection.connect()
            self._socket = connection.sock
            self._socket.settimeout(self._timeout)
            if self._is_abandoned:
                raise ConnectionAbortedError
            # The service refuses a body that is too large without reading it, and its answer says so.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, self._address.path + path, body, self._headers(key))
            with connection.getresponse() as response:
                return response.status, response.read()

    def abandon(self) -> None:
        """Ends a request whose caller was cancelled, so that its thread ends too."""
        self._is_abandoned = True
        if self._socket is not None:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _connection(self) -> http.client.HTTPConnection:
        timeout = min(_CONNECT_SECONDS, self._timeout)
        if self._address.scheme == "http":
            return http.client.HTTPConnection(self._address.netloc, timeout=timeout)
        return http.client.HTTPSConnection(self._address.netloc, timeout=timeout, context=_tls_context())

    def _headers(self, key: str | None) -> dict[str, str]:
        headers = {"Authorization": f"Bearer {self._token}", "Connection": "close"}
        return headers if key is None else {**headers, "Idempotency-Key": key}


def pauses() -> Iterator[float]:
    pause = 0.05
    while True:
        yield pause
        pause = min(1, pause * 2)


def seconds_in(name: str, value: object) -> float:
    if isinstance(value, int | float) and value >= 0:
        return value
    raise DonewhenError("usage", f"{name} takes seconds, as in {name}=30.")


@functools.cache
def _tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()


def _address_in(url: str) -> SplitResult:
    """The error does not quote the address, since it may hold a password."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url.strip())
        is_plain = re.fullmatch(r"[!-~]+", parts.geturl()) and "@" not in parts.netloc and not parts.query
        if is_plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts._replace(path=parts.path.rstrip("/"), fragment="")
    shape = "http://HOST:PORT or https://HOST, with no login or query"
    raise DonewhenError("usage", f"A service's address, in DONEWHEN_URL or as `url`, is {shape}.")


def _token_in(token: str) -> str:
    if re.fullmatch(r"[!-~]+", token.strip()):
        return token.strip()
    message = "A service needs a token, in DONEWHEN_TOKEN or as `token`. `donewhen token create` prints one."
    raise DonewhenError("usage", message)


def _object_in(text: bytes) -> Json:
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
