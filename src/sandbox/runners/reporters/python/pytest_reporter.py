"""A pytest plugin. PYTEST_PLUGINS is of no use: pytest would fail wherever a script has replaced PYTHONPATH."""
import functools
import os
import traceback


def attach(config_module):
    hookimpl = config_module.hookimpl
    hookimpl(hookwrapper=True)(Reporter.pytest_load_initial_conftests)
    hookimpl(tryfirst=True)(Reporter.pytest_sessionstart)
    hookimpl(optionalhook=True)(Reporter.pytest_xdist_node_collection_finished)
    initialise = config_module.Config.__init__

    @functools.wraps(initialise)
    def with_reporter(config, *arguments, **named):
        initialise(config, *arguments, **named)
        if not Results.is_open:
            guarded(config.pluginmanager.register)(Reporter(config), "donewhen")

    config_module.Config.__init__ = with_reporter


class Reporter:
    def __init__(self, config):
        self.config = config
        self.results = None
        self.retried = set()

    def pytest_load_initial_conftests(self):
        outcome = yield
        if outcome.excinfo:
            self.conftest_failed(outcome.excinfo[1])

    @guarded
    def conftest_failed(self, error):
        cause = error.__cause__ or error.__context__
        path = str(error.path)
        results = Results(self.config.invocation_params.args)
        results.fault(path, "".join(traceback.format_exception_only(type(cause), cause)))
        results.close()

    @guarded
    def pytest_sessionstart(self):
        # Under xdist, the controller hears of every test.
        runs_nothing = any(self.config.getoption(name, False) for name in ("collectonly", "setuponly", "showfixtures"))
        if not runs_nothing and not hasattr(self.config, "workerinput"):
            self.results = Results(self.config.invocation_params.args)
            self.config.add_cleanup(guarded(self.results.close))

    @guarded
    def pytest_collectreport(self, report):
        if report.failed:
            self.results.fault(self.file_of(report.nodeid), message_of(report), name_of(report.nodeid))

    @guarded
    def pytest_collection_finish(self, session):
        for item in session.items:
            self.results.register(item.nodeid, str(getattr(item, "path", None) or item.fspath), name_of(item.nodeid))

    @guarded
    def pytest_xdist_node_collection_finished(self, ids):
        for nodeid in ids:
            self.register(nodeid)

    @guarded
    def pytest_runtest_logreport(self, report):
        nodeid = report.nodeid
        self.register(nodeid)
        is_subtest = hasattr(report, "context")
        if report.outcome == "rerun":
            self.retried.add(nodeid)
        elif report.failed:
            self.results.record(nodeid, "failed", message_of(report))
        elif not is_subtest and (report.skipped or hasattr(report, "wasxfail")):
            self.results.record(nodeid, "skipped")
        elif not is_subtest and report.when == "call":
            self.results.record(nodeid, "passed", isFlaky=nodeid in self.retried)

    @guarded
    def pytest_internalerror(self, excinfo):
        self.results.fault(None, excinfo.exconly())

    def register(self, nodeid):
        if nodeid not in self.results.tests:
            self.results.register(nodeid, self.file_of(nodeid), name_of(nodeid))

    def file_of(self, nodeid):
        """An id starts from pytest's root, or for a file outside that, from the argument that named it."""
        written = nodeid.partition("::")[0]
        root = str(getattr(self.config, "rootpath", None) or self.config.rootdir)
        start = str(self.config.invocation_params.dir)
        bases = [root] + [os.path.join(start, str(argument).partition("::")[0]) for argument in self.config.args]
        paths = [os.path.normpath(os.path.join(base, written)) for base in bases]
        return next(filter(os.path.isfile, paths), paths[0])


def name_of(nodeid):
    path, bracket, parameters = nodeid.partition("::")[2].partition("[")
    return path.replace("::", " > ") + bracket + parameters or None


def message_of(report):
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is not None:
        return crash.message
    text = report.longreprtext
    return "\n".join(line[1:] for line in text.splitlines() if line.startswith("E ")) or text
