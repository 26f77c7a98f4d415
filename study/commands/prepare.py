"""Commands for before launch."""

from pathlib import Path
from typing import Annotated

import httpx
import typer
from rich.progress import track

from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from protostudy.helpers.cli import StudyName, console, stderr, warn
from study.app import create_app
from study.commands.common import database
from study.definition.snapshot import take_snapshot
from study.pages.forms import finite_number
from study.participation.admission import occupancy
from study.preparation.freeze import freeze_study, write_preregistration
from study.preparation.starter import TEMPLATE_NAMES, write_starter
from study.recruiters.base import web_address
from study.simulation import run as simulation


def init(
    name: StudyName,
    template: Annotated[str, typer.Option(help=f"One of {', '.join(TEMPLATE_NAMES)}.")],
    data: Annotated[Path | None, typer.Option(help="The data, for prototex and grouping.")] = None,
) -> None:
    """Write a new study's folder from a commented starter."""
    folder = StudyFolder.named(name)
    write_starter(folder, template, data)
    then = f"build {name}"
    if not folder.model_file.exists():
        then = f"import {name} --items FILE --explanations FILE"
    console.print(f"Wrote {folder.path}\nNext: python -m model {then}")


def simulate(
    name: StudyName,
    participants: Annotated[int, typer.Option(min=1, help="How many to send.")],
    accuracy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COND=P",
            help=f"A condition's share of right answers. Others get {simulation.USUAL_ACCURACY}.",
        ),
    ] = None,
    careless: Annotated[
        float, typer.Option(min=0, max=1, help="The share who fail the attention checks.")
    ] = 0,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the answers.")] = 0,
    url: Annotated[
        str | None,
        typer.Option(help="A running server of this instance. By default none is needed."),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="First erase the study's earlier simulated answers.")
    ] = False,
) -> None:
    """Send simulated participants through the real pages."""
    snapshot = take_snapshot(StudyFolder.existing(name))
    crowd = simulation.Crowd(snapshot, dict(map(_planted, accuracy or ())), careless, seed)
    address = server_address(url, "--url").removesuffix(f"/s/{name}") if url else "http://localhost"
    with database(app := create_app()):
        if fresh:
            simulation.erase_simulated(name)
        transport = None if url else simulation.in_process(app)
        with httpx.Client(
            base_url=address, transport=transport, follow_redirects=True, timeout=60
        ) as client:
            sending = simulation.simulate(client, snapshot, crowd, participants)
            try:
                for _ in track(sending, "Simulating", participants, console=stderr, transient=True):
                    pass
            except httpx.TransportError as error:
                cause = f"The server at {address} does not answer ({error})."
                raise UserError(
                    cause, place="--url", remedy="Start it, or leave out --url."
                ) from None
        usable = occupancy(name, "simulated", snapshot.version).usable
    console.print(f"Sent {participants} simulated participants. They say nothing about people.")
    console.print("Usable so far: " + ", ".join(f"{arm} {usable[arm]}" for arm in snapshot.arms))
    console.print(f"Next: python -m analysis.report {name}")


def freeze(name: StudyName) -> None:
    """Record the design, exclusion rules and planned contrasts, and draft a preregistration."""
    folder = StudyFolder.existing(name)
    with database():
        frozen, snapshot = freeze_study(folder)
        draft = write_preregistration(folder, frozen, snapshot)
    console.print(f"Frozen on {frozen.frozen_at:%Y-%m-%d} as {frozen.digest}\nThe draft is {draft}")
    if frozen.answers_before:
        warn(f"{frozen.answers_before} live participants had already started. The report says so.")


def server_address(given: str, option: str) -> str:
    try:
        return web_address(given).rstrip("/")
    except ValueError as error:
        raise UserError(str(error), place=option, remedy="") from None


def _planted(option: str) -> tuple[str, float]:
    condition, _, written = option.rpartition("=")
    share = finite_number(written)
    if not condition or share is None or not 0 <= share <= 1:
        cause = f"{option!r} is not a condition with a share from 0 to 1."
        raise UserError(cause, place="--accuracy", remedy="Write it like ME=0.75.")
    return condition, share
