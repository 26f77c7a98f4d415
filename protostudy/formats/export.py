"""The export: all that analysis needs from one version of a study, in one mode."""

import tempfile
import zipfile
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import pandas as pd

from protostudy.design import Design
from protostudy.design.sample import Sample
from protostudy.errors import UserError, suggest
from protostudy.formats.codebook import CODEBOOK, REQUIRED_COLUMNS, codebook
from protostudy.formats.modes import Mode
from protostudy.helpers.files import MAX_FILE_MIB
from protostudy.helpers.schema import Record, load_json
from protostudy.helpers.tables import read_written_table, write_table

MANIFEST = "export.json"


class NoAnswersError(UserError):
    """The study exists, and nobody has answered in the mode asked for."""


class Deviation(Record):
    """One way in which the study differs from what was frozen."""

    place: str
    frozen: str
    now: str


class Preregistration(Record):
    digest: str
    frozen_at: datetime
    answers_before: int
    """Live participants who had already started when the design was frozen."""
    deviations: tuple[Deviation, ...] = ()


class Manifest(Record):
    format: int = 2
    study: str
    mode: Mode
    version: str
    other_versions: dict[str, int] = {}
    """Participants in this mode who met another version of the design, and are not in here."""
    preregistration: Preregistration | None = None
    software: dict[str, str] = {}


@dataclass(frozen=True)
class Export:
    """Every cell of the tables is text, as in their files.

    `CODEBOOK` has their columns. An export of an earlier format has only those that it was given.
    """

    manifest: Manifest
    design: Design
    sample: Sample
    participants: pd.DataFrame
    responses: pd.DataFrame
    checks: pd.DataFrame
    questionnaires: pd.DataFrame
    pages: dict[str, str] = field(default_factory=dict)
    images: dict[str, bytes] = field(default_factory=dict)
    rulings: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=[*CODEBOOK["rulings"]])
    )


def write_export(export: Export, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    records = {
        MANIFEST: export.manifest,
        "design.json": export.design,
        "stimuli.json": export.sample,
    }
    files = {name: record.model_dump_json(indent=1).encode() for name, record in records.items()}
    files |= {f"pages/{name}.md": text.encode() for name, text in export.pages.items()}
    files |= {f"images/{name}": content for name, content in export.images.items()}
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    for table in CODEBOOK:
        write_table(folder / f"{table}.csv", getattr(export, table))
    meanings = [
        (f"{table}.csv", column, meaning)
        for table, columns in codebook(export.design, export.sample).items()
        for column, meaning in columns.items()
        if column in getattr(export, table)
    ]
    write_table(
        folder / "codebook.csv", pd.DataFrame(meanings, columns=["file", "column", "meaning"])
    )


def read_export(path: Path, version: str | None = None) -> Export:
    """Read an export folder or an archive: its newest version of the design, or `version`."""
    if path.is_file():
        with tempfile.TemporaryDirectory() as scratch:
            _unpack(path, Path(scratch))
            try:
                return read_export(Path(scratch), version)
            except UserError as error:
                raise UserError(str(error).replace(scratch, str(path)), remedy="") from None
    remedy = "Give a folder from `protostudy export` or a file from `protostudy archive`."
    manifest = load_json(path / MANIFEST, Manifest, if_missing=remedy)
    if version not in (None, manifest.version):
        if version not in manifest.other_versions:
            known = [manifest.version, *manifest.other_versions]
            raise UserError(
                f"There is no version {version!r}.", file=path, remedy=suggest(str(version), known)
            )
        return read_export(path / "versions" / str(version))
    tables = {
        table: read_written_table(file, REQUIRED_COLUMNS.get(table, ()))
        if table in REQUIRED_COLUMNS or file.exists()
        else pd.DataFrame(columns=list(columns), dtype=str)
        for table, columns in CODEBOOK.items()
        for file in [path / f"{table}.csv"]
    }
    return Export(
        manifest=manifest,
        design=load_json(path / "design.json", Design, if_missing=remedy),
        sample=load_json(path / "stimuli.json", Sample, if_missing=remedy),
        pages={page.stem: page.read_text("utf-8") for page in sorted(path.glob("pages/*.md"))},
        images={image.name: image.read_bytes() for image in sorted(path.glob("images/*"))},
        **tables,
    )


def _unpack(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as opened:
            if sum(member.file_size for member in opened.infolist()) > 4 * MAX_FILE_MIB * 2**20:
                cause = f"The archive unpacks to more than {4 * MAX_FILE_MIB} MiB."
                raise UserError(cause, file=archive, remedy="Unpack it, and give the folder.")
            opened.extractall(folder)
    except zipfile.BadZipFile:
        cause = "This is not a whole study archive."
        raise UserError(cause, file=archive, remedy="Copy or download it again.") from None
