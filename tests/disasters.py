"""A kill and a full disk, at a chosen moment."""

import os
import resource
import shutil
import signal
import sys
from contextlib import contextmanager
from itertools import count

FILE_CHANGES = ("os.rename", "os.remove")


def killed(action, *, at, steps=FILE_CHANGES):
    """Run `action` in a child, and `kill -9` it before the `at`th of its `steps`.

    Those are audit events. Returns whether it came to that.
    """
    if (child := os.fork()) == 0:
        changes = count(1)

        def watch(event, _arguments):
            if event in steps and next(changes) == at:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(watch)
        try:
            action()
            os._exit(0)
        finally:
            os._exit(1)
    ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert ending in (0, -signal.SIGKILL)
    return bool(ending)


@contextmanager
def full_disk(room):
    """No file of this process can grow past `room` bytes."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def contents(folder):
    """Every file under `folder`, hidden ones too, by its relative name."""
    files = filter(os.path.isfile, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def restore(instance):
    """Put the file `backup` in the database's place. Nothing may be connected to it."""
    for file in instance.glob("protostudy.db*"):
        file.unlink()
    shutil.copy(instance / "backup", instance / "protostudy.db")
