"""Reading text, with errors that a user can act on."""

from pathlib import Path

from protostudy.errors import UserError

MAX_FILE_MIB = 512


def read_text(
    path: Path, *, if_missing: str = "Check the path.", newline: str | None = None
) -> str:
    if not path.is_file():
        cause = "This is a folder, not a file." if path.is_dir() else "There is no such file."
        raise UserError(cause, file=path, remedy=if_missing)
    if path.stat().st_size > MAX_FILE_MIB * 2**20:
        raise UserError(
            f"The file is larger than {MAX_FILE_MIB} MiB.", file=path, remedy="Use a smaller one."
        )
    try:
        with path.open(encoding="utf-8-sig", newline=newline) as file:
            return file.read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(
            "The file is not UTF-8 text.",
            file=path,
            place=f"line {line}",
            remedy="Save it as UTF-8 (in a spreadsheet, choose 'CSV UTF-8').",
        ) from None
