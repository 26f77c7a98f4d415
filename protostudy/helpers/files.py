"""Reading text, with errors that a user can act on."""

from pathlib import Path

from protostudy.errors import UserError

MAX_FILE_MIB = 512


def check_file(path: Path, if_missing: str = "Check the path.") -> None:
    if not path.is_file():
        cause = "This is a folder, not a file." if path.is_dir() else "There is no such file."
        raise UserError(cause, file=path, remedy=if_missing)
    check_size(path, path.stat().st_size)


def check_size(path: Path, size: int) -> None:
    """`size` is in bytes, and may be what the file unpacks to."""
    if size > MAX_FILE_MIB * 2**20:
        cause = f"The file holds more than {MAX_FILE_MIB} MiB."
        raise UserError(cause, file=path, remedy="Use a smaller one.")


def read_text(
    path: Path,
    *,
    encoding: str = "UTF-8",
    newline: str | None = None,
    if_missing: str = "Check the path.",
    if_undecodable: str = "Save it as UTF-8.",
) -> str:
    check_file(path, if_missing)
    try:
        with path.open(encoding=encoding, newline=newline) as file:
            return file.read().removeprefix("\ufeff")
    except UnicodeError as error:
        place = None
        if isinstance(error, UnicodeDecodeError):
            line = error.object.count(b"\n", 0, error.start) + 1
            place = f"line {line}"
        cause = f"The file is not {encoding} text."
        raise UserError(cause, file=path, place=place, remedy=if_undecodable) from None
