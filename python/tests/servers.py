"""Real servers on loopback, for the tests and for scripts/try-journal."""

import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg

ROOT = Path(__file__).parents[2]
CLI = ["node", str(ROOT / "dist/cli.js")]


def own_environment() -> None:
    """Turns the frameworks' tracing off, and keeps a developer's own service and database from getting these runs."""
    os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false", OPENAI_AGENTS_DISABLE_TRACING="1")
    for name in [name for name in os.environ if name.startswith(("DONEWHEN_", "PG"))]:
        del os.environ[name]


@contextmanager
def running_service(folder: Path, home: Path) -> Iterator[tuple[str, str]]:
    """`donewhen serve` with its default settings. Gives its address and the owner's token."""
    env = {**os.environ, "DONEWHEN_HOME": str(home)}
    log = (folder / "service.log").open("w")
    command = [*CLI, "serve", "--port", "0"]
    with log, subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=log, text=True) as process:
        try:
            assert process.stdout is not None
            greeting = process.stdout.readline() + process.stdout.readline()
            found = re.search(r"(dw_\S+).*(http:\S+)", greeting, re.DOTALL)
            assert found, f"The service did not start. Run `npm run build` first, and see {log.name}."
            yield found[2], found[1]
        finally:
            process.kill()


@contextmanager
def running_postgres(*settings: str) -> Iterator[int]:
    """Gives its port. Every role may connect without a password."""
    with _server_folder() as folder:
        initdb = [program("initdb"), "-D", "data", "-U", "postgres", "-E", "UTF8", "--auth=trust", "--no-sync"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **_as_nobody(folder))
        port = _free_port()
        flags = [f"--{setting}" for setting in (f"port={port}", "listen_addresses=127.0.0.1", *settings)]
        with _running([program("postgres"), "-D", "data", "-k", folder, *flags], folder, url_of(port, "postgres")):
            yield port


@contextmanager
def running_pgbouncer(server: int, role: str, database: str, size: int) -> Iterator[str]:
    """In transaction mode, with `size` connections to the server. Gives its URL."""
    with _server_folder() as folder:
        port = _free_port()
        settings = [
            f"[databases]\n{database} = host=127.0.0.1 port={server} user={role}",
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =",
            f"auth_type = any\npool_mode = transaction\ndefault_pool_size = {size}\n",
        ]
        Path(folder, "pgbouncer.ini").write_text("\n".join(settings))
        with _running([program("pgbouncer"), "pgbouncer.ini"], folder, url_of(port, role, database)):
            yield url_of(port, role, database)


def url_of(port: int, role: str, database: str = "postgres") -> str:
    return f"postgresql://{role}@127.0.0.1:{port}/{database}"


def install_journal(contract: Path, owner_url: str) -> None:
    sql = subprocess.check_output([*CLI, "journal", "sql", str(contract)])
    psql = [program("psql"), "-qX", "-v", "ON_ERROR_STOP=1", owner_url]
    subprocess.run(psql, input=sql, check=True, stdout=subprocess.DEVNULL)


def program(name: str) -> str:
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*debian, os.environ["PATH"], "/usr/sbin"]))
    assert found, f"Install {name}."
    return found


@contextmanager
def _running(command: Sequence[str], folder: str, url: str) -> Iterator[None]:
    log = Path(folder, "log")
    with log.open("w") as output, subprocess.Popen(command, stderr=output, **_as_nobody(folder)) as process:
        try:
            deadline = time.monotonic() + 90
            while not _answers(url):
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield
        finally:
            process.send_signal(signal.SIGQUIT if "-D" in command else signal.SIGKILL)


def _answers(url: str) -> bool:
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True


@contextmanager
def _server_folder() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="donewhen-server-") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        yield folder


def _as_nobody(folder: str) -> dict[str, Any]:
    """Database servers refuse to run as root."""
    user = {"user": "nobody", "group": pwd.getpwnam("nobody").pw_gid} if os.geteuid() == 0 else {}
    return {**user, "cwd": folder, "env": {"LC_ALL": "C"}}


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
