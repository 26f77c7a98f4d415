"""A progress bar for long work. It shows in a terminal only, and leaves no trace."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from rich.progress import Progress

from protostudy.helpers.cli import stderr

T = TypeVar("T")


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[..., None]]:
    """Yield `advance(steps=1)`."""
    with Progress(console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        yield partial(bar.advance, bar.add_task(description, total=total))


def tracked(steps: Sequence[T], description: str) -> Iterator[T]:
    with progress(description, len(steps)) as advance:
        for step in steps:
            yield step
            advance()
