"""Commands for looking a study over, and for the key to /admin."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from protostudy.helpers.cli import StudyName, console, warn
from study.commands.common import database
from study.definition.snapshot import PAGES
from study.preparation.check import check_study
from study.preparation.check.wording import in_page
from study.preparation.ethics import ethics_document
from study.storage.admin import set_password


def check(name: StudyName) -> None:
    """Report every problem at once. Errors keep the study from running; warnings do not."""
    folder = StudyFolder.existing(name)
    with database():
        found = check_study(folder)
    for warning in found.warnings:
        warn(warning)
    found.refuse_errors()
    count = len(found.warnings)
    console.print(f"{name} can run, with {count or 'no'} warning{'' if count == 1 else 's'}.")


def ethics(
    name: StudyName,
    out: Annotated[
        Path | None, typer.Option(help="The HTML file. By default, the study's ethics.html.")
    ] = None,
) -> None:
    """Write one printable document for an ethics board."""
    folder = StudyFolder.existing(name)
    document = ethics_document(folder)
    if out is None or out.is_dir():
        out = (out or folder.path) / "ethics.html"
    if out.suffix.lower() not in (".html", ".htm"):
        remedy = "End its name in .html. For a PDF, print it from a browser."
        raise UserError("The document is a web page.", file=out, remedy=remedy)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(document, "utf-8")
    for page in PAGES:
        for leftover in in_page(folder.pages / f"{page}.md"):
            warn(leftover)
    console.print(f"Wrote {out}. For a PDF, print it from a browser.")


def password() -> None:
    """Set the password of /admin, from a prompt or standard input. Everyone is logged out."""
    with database():
        if sys.stdin.isatty():
            given = typer.prompt("New password", hide_input=True, confirmation_prompt=True)
        else:
            given = sys.stdin.readline().rstrip("\r\n")
        set_password(given)
    console.print("The password is set. Log in at /admin.")
