"""What the study commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from flask import Flask

from protostudy.cli import stderr
from protostudy.export import Mode
from protostudy.folders import instance_folder
from study.app import open_database
from study.storage.connection import describe_database

ModeOption = Annotated[
    Mode | None,
    typer.Option(help="By default, the first of live, pilot and simulated that has answers."),
]


@contextmanager
def database() -> Iterator[Flask]:
    """Open the server's database, and say which it is."""
    stderr.print(f"Instance {instance_folder()}, database {describe_database()}", style="dim")
    with open_database() as app:
        yield app
