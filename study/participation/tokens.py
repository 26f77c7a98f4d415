"""Participants' tokens and the researcher's links, signed with the instance's secret key."""

from dataclasses import dataclass
from hashlib import sha256
from hmac import compare_digest
from typing import Any

from flask import current_app
from itsdangerous import BadData, URLSafeSerializer

from protostudy.formats.modes import Mode
from study.recruiters.base import Arrival, BadLinkError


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


def sign_arrival(study: str, arrival: Arrival) -> str:
    """Proof that a recruiter's signature was verified, which outlasts that signature."""
    return _serializer("arrival", study).dumps([arrival.worker, arrival.submission])


def proves(study: str, proof: str, arrival: Arrival) -> bool:
    return compare_digest(proof.encode(), sign_arrival(study, arrival).encode())


def _serializer(purpose: str, study: str) -> URLSafeSerializer:
    key: str = current_app.config["SECRET_KEY"]
    return URLSafeSerializer(key, f"{purpose}/{study}", signer_kwargs={"digest_method": sha256})


def _read(purpose: str, study: str, signed: str) -> Any:
    try:
        return _serializer(purpose, study).loads(signed)
    except BadData:
        raise BadLinkError from None
