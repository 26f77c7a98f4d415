"""Starting a server without waiting for its imports, which take most of the time."""

import multiprocessing
import os
import runpy
import sys
from contextlib import chdir
from pathlib import Path

_PROCESSES = multiprocessing.get_context("forkserver")
# Not gunicorn's settings, whose defaults name the folder in which they were imported.
_PROCESSES.set_forkserver_preload(
    [
        __name__,
        "analysis.commands",
        "model.commands",
        "openai",
        "psycopg",
        "pytest",
        "study.app",
        "study.commands",
        "study.server.worker",
    ]
)


class Forked:
    """Like `Popen` of `python -m ...` in a new session. `first` is its `preexec_fn`."""

    def __init__(self, command, log, folder, environment, first):
        arguments = command, log, folder, environment, first
        self._process = _PROCESSES.Process(target=_start, args=arguments)
        with chdir(Path(__file__).parents[1]):  # The first start imports from the working folder.
            self._process.start()
        self.pid, self.terminate = self._process.pid, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self._process.exitcode


def _start(command, log, folder, environment, first):
    os.setsid()
    if first:
        first()
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.chdir(folder)
    os.execve = _run_module  # `protostudy serve` replaces its process with gunicorn.
    _run_module(sys.executable, command, environment)


def _run_module(_python, command, environment):
    _, _, *sys.argv = command
    os.environ.clear()
    os.environ.update(environment)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
