"""Writing into a folder that may hold the user's own files too."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from protostudy.helpers.writing import updating


@contextmanager
def publishing(out: Path, page: str) -> Iterator[Path]:
    """Yield an empty folder, whose files, with `page`.html, go into `out` if the block succeeds.

    Figures and tables that an earlier `page` had, and this one has not, are removed. Nothing
    else is.
    """
    record = out / f".{page}-files"

    def earlier() -> list[Path]:
        listed = record.read_text("utf-8").splitlines() if record.is_file() else []
        files = [*out.glob("figures/*"), *out.glob("tables/*")]
        return [file for file in files if file.relative_to(out).as_posix() in listed]

    with updating(out, f"{page}.html", earlier) as new:
        yield new
        names = [file.relative_to(new).as_posix() for file in new.rglob("*") if file.is_file()]
        (new / record.name).write_text("\n".join(sorted(names)) + "\n", "utf-8")


def file_prefixes(names: Sequence[str]) -> list[str]:
    """Tasks' names as the starts of file names, distinct even where letter case is ignored."""
    plain = [re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40] or "task" for name in names]
    if len(set(plain)) == len(plain):
        return plain
    return [f"{name}_{number}" for number, name in enumerate(plain, start=1)]
