# Every Python of a command loads this first, however old, so it holds nothing that Python 2 cannot parse.
import os
import sys


def _start():
    folder = os.path.dirname(os.path.abspath(__file__))
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    # Without this folder, PYTHONPATH=$PYTHONPATH:src would have an empty entry, which stands for the current folder.
    if folder in entries and len(entries) > 1:
        sys.path.insert(entries.index(folder), os.getcwd())
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    if sys.version_info >= (3, 6):
        with open(os.path.join(folder, "watch.py")) as source:
            exec(compile(source.read(), "<donewhen>", "exec"), {"FOLDER": folder, "__name__": "donewhen_watch"})


def _chain():
    """Runs the sitecustomize that this one hides."""
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize
    except ImportError as error:
        if "sitecustomize" not in str(error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


_start()
_chain()
