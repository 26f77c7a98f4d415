"""Progress of long work: a passing bar in a terminal, and an occasional line in a log."""

from collections.abc import Iterator, Sequence
from time import monotonic
from typing import TypeVar

from rich.progress import track

from protostudy.helpers.cli import stderr

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 30


def tracked(steps: Sequence[T], description: str) -> Iterator[T]:
    if stderr.is_terminal and len(steps) > 1:
        yield from track(steps, description, console=stderr, transient=True)
        return
    last_line = monotonic()
    for done, step in enumerate(steps, start=1):
        yield step
        if monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            stderr.print(f"{description}: {done / len(steps):.0%}")
            last_line = monotonic()
