"""Watches the outermost suite, which every runner built on unittest calls with its result, Django's included."""
import os
import re
import sys
import traceback

OUTCOMES = {
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
}


def attach(suite_module):
    suite_class = suite_module.BaseTestSuite
    plain_call = suite_class.__call__

    def watched_call(suite, *arguments, **named):
        is_nested = Results.is_open or "DONEWHEN_RUNNER" in os.environ
        reporter = None if is_nested else guarded(Reporter)(suite, *arguments, **named)
        if reporter is None:
            return plain_call(suite, *arguments, **named)
        suite_class.__call__ = plain_call
        try:
            return plain_call(suite, *arguments, **named)
        finally:
            suite_class.__call__ = watched_call
            reporter.close()

    suite_class.__call__ = watched_call


class Reporter:
    def __init__(self, suite, result, *_):
        self.results = Results(sys.argv)
        self.result = result
        self.replaced = {}
        self.subtests = {}
        for test in tests_in(suite):
            self.register(test)
        for method, status in OUTCOMES.items():
            self.listen(method, lambda test, detail=None, status=status: self.on_outcome(test, status, detail))
        self.listen("addSubTest", self.on_subtest)
        self.listen("stopTest", self.on_stop)

    def listen(self, method, listener):
        original = getattr(self.result, method, None)

        def call(*arguments, **named):
            guarded(listener)(*arguments, *named.values())
            return original(*arguments, **named)

        if original is not None:
            self.replaced[method] = original
            setattr(self.result, method, call)

    @guarded
    def close(self):
        self.results.close()
        for method, original in self.replaced.items():
            setattr(self.result, method, original)

    @guarded
    def register(self, test):
        if type(test).__module__ == "unittest.loader":
            return
        doctest = getattr(test, "_dt_test", None)
        module = type(test).__module__
        name = test.id()
        if name.startswith(module + "."):
            name = name[len(module) + 1 :].replace(".", " > ", 1)
        self.results.register(test.id(), absolute(doctest.filename) if doctest else file_of(module), name)

    def on_outcome(self, test, status, detail):
        kind = type(test).__name__
        message = (message_of(detail) if detail else "It passed, and was expected to fail.") if status == "failed" else ""
        if kind == "_SubTest":
            self.subtests.setdefault(test.test_case.id(), status)
        elif kind == "_ErrorHolder":
            self.on_fixture(test.id(), status, message)
        elif type(test).__module__ != "unittest.loader":
            self.register(test)
            self.results.record(test.id(), status, message)
        elif status == "failed":
            # The loader's own message is the traceback of the import, which ends with the cause.
            self.results.fault(file_of(test._testMethodName), message.strip().splitlines()[-1])

    def on_subtest(self, test, _subtest, error):
        if error is None:
            self.subtests[test.id()] = "passed"
        else:
            self.on_outcome(test, "failed", error)

    def on_stop(self, test):
        """A test that skipped a subtest has no outcome of its own."""
        status = self.subtests.pop(test.id(), None)
        if status is not None and self.results.tests[test.id()]["status"] == "unreached":
            self.results.record(test.id(), status)

    def on_fixture(self, description, status, message):
        method, owner = re.match(r"(\w+) \((.*)\)", description).groups()
        if status == "skipped":
            for key, test in self.results.tests.items():
                if str(key).startswith(owner + ".") and test["status"] == "unreached":
                    self.results.record(key, "skipped")
        elif method.endswith("Module"):
            self.results.fault(file_of(owner), message, method)
        else:
            module, _, name = owner.rpartition(".")
            self.results.fault(file_of(module), message, name + " > " + method)


def tests_in(suite):
    """Iterating a suite could use it up. Django keeps those that it runs in parallel under another name."""
    members = getattr(suite, "subsuites", None) or getattr(suite, "_tests", None)
    if isinstance(members, list):
        return [test for member in members for test in tests_in(member)]
    return [suite] if hasattr(suite, "id") else []


def file_of(module):
    loaded = getattr(sys.modules.get(module), "__file__", None)
    stems = (os.path.join(folder, *module.split(".")) for folder in sys.path)
    paths = (stem + ending for stem in stems for ending in (".py", os.sep + "__init__.py"))
    return absolute(loaded or next(filter(os.path.isfile, paths), module))


def absolute(path):
    return path and os.path.abspath(path)


def message_of(error):
    return "".join(traceback.format_exception_only(error[0], error[1]))
