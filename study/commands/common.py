"""What the study commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from flask import Flask

from protostudy.folders import instance_folder
from protostudy.formats.modes import Mode
from protostudy.helpers.cli import stderr
from study.storage.connection import describe_database, open_database

ModeOption = Annotated[
    Mode | None,
    typer.Option(help="By default, the first of live, pilot and simulated that has answers."),
]


@contextmanager
def database(app: Flask | None = None) -> Iterator[None]:
    """Open the server's database, and say which it is."""
    stderr.print(f"Instance {instance_folder()}, database {describe_database()}", style="dim")
    with open_database(app):
        yield
