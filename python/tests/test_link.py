"""What lies between the client and the service: lost answers, outages, and servers that are not the service."""

import asyncio
import http.client
import json
import os
import ssl
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from conftest import Desk, Service

from donewhen import AsyncDonewhen, Attempt, Donewhen, DonewhenError

RUN = "run-000000000000"
OPEN = {"run": RUN, "verdict": "done", "final": True, "state": "closed"}
Reply = tuple[int, bytes] | None


@contextmanager
def serving(answer: Callable[[BaseHTTPRequestHandler], Reply], tls: ssl.SSLContext | None = None) -> Iterator[str]:
    """A server on loopback. Where `answer` gives None, it drops the connection."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if reply := answer(self):
                self.send_response(reply[0])
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(reply[1])

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def forward(request: BaseHTTPRequestHandler, service: Service) -> Reply:
    body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
    with closing(http.client.HTTPConnection(urlsplit(service.url).netloc)) as connection:
        connection.request(request.command, request.path, body or None, dict(request.headers))
        response = connection.getresponse()
        return response.status, response.read()


@pytest.mark.parametrize("lost", [None, (503, b"lost")])
def test_a_seal_and_a_claim_count_once_though_answers_are_lost(service: Service, desk: Desk, lost: Reply) -> None:
    desk.store(attempts=3)
    seen = []

    def lose_every_other(request: BaseHTTPRequestHandler) -> Reply:
        seen.append(request.path)
        reply = forward(request, service)
        return lost if len(seen) % 2 else reply

    with serving(lose_every_other) as url:
        donewhen = Donewhen(url, service.token)
        assert donewhen.claim(donewhen.seal(desk.name)).attempts_left == 2
    assert len(seen) == 4
    assert desk.claims() == [("done", None)]


def test_an_outage_does_not_hide_the_agents_own_error(service: Service, desk: Desk) -> None:
    is_down = threading.Event()

    def agent(run: Attempt) -> None:
        is_down.set()
        raise LookupError("mine")

    with serving(lambda request: None if is_down.is_set() else forward(request, service)) as url:
        donewhen = Donewhen(url, service.token, outage_timeout=0.1)
        with pytest.raises(LookupError, match="mine"):
            donewhen.guard(desk.name, agent)
        with pytest.raises(DonewhenError, match="Cannot reach the service"):
            donewhen.gate(desk.runs()[0])


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, "<html>Sign in</html>"),
        (200, {"ok": True}),
        (200, {"verdict": "done"}),
        (200, {**OPEN, "run": "run-111111111111"}),
        (409, OPEN),
        (500, OPEN),
        (307, OPEN),
    ],
)
def test_no_doubtful_answer_opens_a_gate_and_no_redirect_is_followed(status: int, body: object) -> None:
    paths = []

    def answer(request: BaseHTTPRequestHandler) -> Reply:
        paths.append(request.path)
        return status, (body if isinstance(body, str) else json.dumps(body)).encode()

    with serving(answer) as url, pytest.raises(DonewhenError, match="donewhen service's own address"):
        Donewhen(url, "dw_tok-secret").gate(RUN)
    assert len(paths) == 1


def test_a_certificate_is_verified(tmp_path: Path) -> None:
    pem = tmp_path / "localhost.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", pem, "-keyout", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with serving(lambda request: (200, json.dumps(OPEN).encode()), tls) as url:
        with pytest.raises(DonewhenError, match="is not trusted"):
            Donewhen(url, "dw_tok-secret").gate(RUN)
        program = f"import donewhen; assert donewhen.Donewhen({url!r}, 'dw_tok-secret').gate({RUN!r})"
        subprocess.run([sys.executable, "-c", program], check=True, env={**os.environ, "SSL_CERT_FILE": str(pem)})


def test_a_cancelled_call_hangs_up() -> None:
    has_asked = threading.Event()
    has_hung_up = threading.Event()

    def never_answer(request: BaseHTTPRequestHandler) -> Reply:
        has_asked.set()
        request.rfile.read()
        has_hung_up.set()
        return None

    async def main(url: str) -> None:
        waiting = asyncio.create_task(AsyncDonewhen(url, "dw_tok-secret").gate(RUN, wait=600))
        await asyncio.to_thread(has_asked.wait)
        waiting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiting

    with serving(never_answer) as url:
        asyncio.run(main(url))
        assert has_hung_up.wait(30)


def test_no_token_is_shown(donewhen: Donewhen, async_donewhen: AsyncDonewhen, desk: Desk) -> None:
    run = donewhen.seal(desk.name)
    result = donewhen.guard(desk.name, repr)
    with pytest.raises(DonewhenError) as mistaken:
        donewhen.gate(run.token)
    assert "dw_" not in repr([donewhen, vars(donewhen), async_donewhen, run, result, result.value, mistaken.value])


@pytest.mark.parametrize("url", ["", "127.0.0.1:7470", "ftp://127.0.0.1", "http://me:secret@127.0.0.1", "http://[::1"])
def test_a_bad_address_is_refused_and_not_quoted(url: str) -> None:
    with pytest.raises(DonewhenError, match="DONEWHEN_URL") as refusal:
        Donewhen(url, "dw_tok-1")
    assert "secret" not in str(refusal.value)


def test_the_variables_name_the_service(service: Service, desk: Desk, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("DONEWHEN_URL", f"{service.url}/")
    with pytest.raises(DonewhenError, match="DONEWHEN_TOKEN"):
        Donewhen()
    monkeypatch.setenv("DONEWHEN_TOKEN", f"{service.token}\n")
    assert [Donewhen().seal(desk.name).id] == desk.runs()
