"""Progress of long work: in a terminal a bar that leaves no trace, and in a log a line at times."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import TypeVar

from rich.progress import Progress

from protostudy.helpers.cli import stderr

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[..., None]]:
    """Yield `advance(steps=1)`."""
    with Progress(console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        task, last_line = bar.add_task(description, total=total), monotonic()

        def advance(steps: int = 1) -> None:
            nonlocal last_line
            bar.advance(task, steps)
            if bar.disable and monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
                stderr.print(f"{description}: {bar.tasks[0].percentage:.0f}%")
                last_line = monotonic()

        yield advance


def tracked(steps: Sequence[T], description: str) -> Iterator[T]:
    with progress(description, len(steps)) as advance:
        for step in steps:
            yield step
            advance()
