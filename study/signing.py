"""The instance's secret key, and the tokens and links signed with it."""

import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from flask import current_app
from itsdangerous import BadData, URLSafeSerializer

from protostudy.errors import UserError
from protostudy.export import Mode
from protostudy.folders import instance_folder
from study.recruiters.base import BadLinkError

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


@dataclass(frozen=True)
class Pass:
    """What a signed link grants: a mode other than live and, for a preview, an arm."""

    mode: Mode
    arm: str | None = None


def sign_pass(study: str, granted: Pass) -> str:
    return _serializer("pass", study).dumps([granted.mode, granted.arm])


def read_pass(study: str, key: str) -> Pass:
    return Pass(*_read("pass", study, key))


def sign_participant(study: str, pseudonym: str) -> str:
    return _serializer("participant", study).dumps(pseudonym)


def read_participant(study: str, token: str) -> str:
    return str(_read("participant", study, token))


def _serializer(purpose: str, study: str) -> URLSafeSerializer:
    key: str = current_app.config["SECRET_KEY"]
    return URLSafeSerializer(key, f"{purpose}/{study}", signer_kwargs={"digest_method": sha256})


def _read(purpose: str, study: str, signed: str) -> Any:
    try:
        return _serializer(purpose, study).loads(signed)
    except BadData:
        raise BadLinkError from None
