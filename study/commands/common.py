"""What the study commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from protostudy.errors import UserError
from protostudy.folders import instance_folder
from protostudy.formats.modes import Mode
from protostudy.helpers.cli import stderr

if TYPE_CHECKING:
    from flask import Flask

ModeOption = Annotated[
    Mode | None,
    typer.Option(help="By default, the first of live, pilot and simulated that has answers."),
]


@contextmanager
def database(app: "Flask | None" = None) -> Iterator[None]:
    """Open the server's database, and say which it is."""
    from study.storage.connection import describe_database, open_database

    stderr.print(f"Instance {instance_folder()}, database {describe_database()}", style="dim")
    with open_database(app):
        yield


def server_address(given: str, option: str) -> str:
    from study.recruiters.base import web_address

    try:
        return web_address(given).rstrip("/")
    except ValueError as error:
        raise UserError(str(error), place=option, remedy="") from None
