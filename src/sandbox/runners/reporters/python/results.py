"""Writes one run's results, a line of JSON for each. script-results.ts reads them."""
import functools
import itertools
import os
import sys
from os import write
from time import time

REPORTS = os.path.dirname(os.path.dirname(os.path.dirname(FOLDER)))
MESSAGE_LENGTH = 4000
# Shells set these anew for each process.
INCIDENTAL = ("_", "SHLVL", "OLDPWD")
RETRY_FLAGS = ("--lf", "--last-failed")
RUNS = itertools.count()


class Results:
    """While one is open, what the tests start is left alone."""

    is_open = False

    def __init__(self, arguments):
        from json import dumps

        self.dumps = dumps
        self.tests = {}
        self.variables = {name: os.environ.get(name) for name in ("DONEWHEN_RUNNER", "PYTHONPATH", "PATH")}
        path = os.path.join(REPORTS, "results", "%d-%d-%d.jsonl" % (time() * 1000, os.getpid(), next(RUNS)))
        self.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        hidden = os.environ.get("DONEWHEN_HIDDEN")
        setup = setup_digest(arguments)
        self.write({"setup": setup, "hidden": hidden and os.path.realpath(hidden)})
        Results.is_open = True
        set_variables({"DONEWHEN_RUNNER": setup, "PYTHONPATH": own_entries("PYTHONPATH"), "PATH": own_entries("PATH")})

    def register(self, key, file, name):
        if key not in self.tests:
            self.tests[key] = {"id": len(self.tests), "file": file, "name": name}
            self.record(key, "unreached")

    def record(self, key, status, message="", **flags):
        """A test's first failure stands, whatever its other parts do."""
        test = self.tests[key]
        if test.get("status") != "failed":
            test["status"] = status
            self.write(dict(test, message=message[:MESSAGE_LENGTH], **flags))

    def fault(self, file, message, name=None):
        """A failure outside any test. Without a name, it is the file's."""
        self.register((file, name), file, name)
        self.record((file, name), "failed", message, isLoadFailure=True)

    def write(self, record):
        write(self.descriptor, (self.dumps(record) + "\n").encode())

    def close(self):
        Results.is_open = False
        set_variables(self.variables)
        os.close(self.descriptor)


def setup_digest(arguments):
    """Tells a command that is tried again from the same tests under other settings."""
    from hashlib import sha256

    variables = sorted(item for item in os.environ.items() if item[0] not in INCIDENTAL)
    setup = [sys.executable, [str(word) for word in arguments if word not in RETRY_FLAGS], os.getcwd(), variables]
    return sha256(ascii(setup).encode()).hexdigest()[:16]


def own_entries(name):
    entries = ["" if entry == FOLDER else entry for entry in os.environ.get(name, "").split(os.pathsep)]
    return os.pathsep.join(entry for entry in entries if not entry.startswith(REPORTS + os.sep)) or None


def set_variables(variables):
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def guarded(function):
    """A fault in a reporter must not become the command's. Tests that it misses stay unreached or absent."""

    @functools.wraps(function)
    def call(*arguments, **named):
        try:
            return function(*arguments, **named)
        except Exception:
            return None

    return call
