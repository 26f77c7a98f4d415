"""The instance's secret key."""

import os
import secrets
import tempfile
from contextlib import suppress

from protostudy.errors import UserError
from protostudy.folders import instance_folder

_SHORTEST_KEY = 32


def secret_key() -> str:
    path = instance_folder() / "secret_key"
    given = os.environ.get("PROTOSTUDY_SECRET_KEY")
    if not given and not path.exists():
        # The file is private from the start, and of workers that start together only one links it.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as new, suppress(FileExistsError):
            new.write(secrets.token_hex(32))
            new.flush()
            os.fsync(new.fileno())
            os.link(new.name, path)
    key = given or path.read_text().strip()
    if len(key) < _SHORTEST_KEY:
        raise UserError(
            "The secret key is too short to be safe.",
            file="PROTOSTUDY_SECRET_KEY" if given else path,
            remedy=f"Use at least {_SHORTEST_KEY} random characters.",
        )
    return key
