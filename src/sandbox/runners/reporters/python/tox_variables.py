"""tox gives its commands only the variables that it is told to, so the reporters' folder is added as each starts."""
import functools
import os
import subprocess


def attach(_tox):
    initialise = subprocess.Popen.__init__

    @functools.wraps(initialise)
    def with_reporters(process, *arguments, **named):
        env = named.get("env")
        if env is not None and not Results.is_open:
            added = {name: os.environ[name] for name in ("DONEWHEN_HIDDEN",) if name in os.environ}
            added["PYTHONPATH"] = os.pathsep.join(filter(None, [FOLDER + os.sep, env.get("PYTHONPATH")]))
            named["env"] = dict(env, **added)
        initialise(process, *arguments, **named)

    subprocess.Popen.__init__ = with_reporters
