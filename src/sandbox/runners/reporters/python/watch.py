"""Waits for a runner to be imported, and only then loads its reporter. FOLDER, this file's, is given by the caller."""
import os
import sys


def load(name, **given):
    """Code without a file or a place in sys.modules is neither measured by coverage nor patched by mocks."""
    scope = dict(given, __name__="donewhen_" + name, FOLDER=FOLDER)
    with open(os.path.join(FOLDER, name + ".py")) as source:
        exec(compile(source.read(), "<donewhen>", "exec"), scope)
    return scope


class ImportWatch:
    REPORTERS = {"_pytest.config": "pytest_reporter", "unittest.suite": "unittest_reporter", "tox": "tox_variables"}

    def __init__(self):
        self.results = None

    def find_spec(self, name, path=None, target=None):
        if name not in self.REPORTERS:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        spec = PathFinder.find_spec(name, path, target)
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None

        def exec_module(module):
            del spec.loader.exec_module
            spec.loader.exec_module(module)
            self.attach(module)

        spec.loader.exec_module = exec_module
        return spec

    def attach(self, module):
        try:
            self.results = self.results or load("results")
            shared = {name: self.results[name] for name in ("Results", "guarded")}
            load(self.REPORTERS[module.__name__], **shared)["attach"](module)
        except Exception:
            # A fault in a reporter must not become the command's.
            pass


is_watched = any(type(finder).__module__ == __name__ for finder in sys.meta_path)
if not is_watched and "DONEWHEN_RUNNER" not in os.environ:
    watch = ImportWatch()
    sys.meta_path.insert(0, watch)
    for imported in filter(None, map(sys.modules.get, ImportWatch.REPORTERS)):
        watch.attach(imported)
