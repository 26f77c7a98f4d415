"""Helpers for tests of every package."""

import os
import subprocess
import sys

import pytest


def unavailable(reason):
    """Skip on a user's machine. CI provides everything, so there it is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def command(*arguments, fails=False):
    """Run `python -m ...` as a user would, and return all that it printed."""
    done = subprocess.run(
        [sys.executable, "-m", *map(str, arguments)], capture_output=True, text=True, check=False
    )
    output = done.stdout + done.stderr
    assert "Traceback" not in output, output
    assert (done.returncode != 0) == fails, output
    return output
