"""The health check: whether an answer could be stored now, and how the server is set up."""

import shutil

from flask import Blueprint, abort, current_app, request
from flask.typing import ResponseReturnValue
from sqlalchemy import delete, insert

from protostudy import __version__
from protostudy.errors import UserError
from protostudy.folders import STUDY_NAME
from protostudy.formats.modes import Mode
from study.live.verify import verify_endpoints
from study.participation.tokens import read_pass
from study.preparation.server_setup import ServerSetup
from study.recruiters.base import BadLinkError
from study.storage.studies import draft_snapshot, draft_stamp
from study.storage.tables import Study, db
from study.web.safety import MAX_REQUEST_BYTES

_NO_STUDYS_NAME = "/health"

blueprint = Blueprint("health", __name__)


@blueprint.get("/health")
def health() -> ResponseReturnValue:
    # A database that is full or read-only can still be read.
    db.session.execute(insert(Study).values(name=_NO_STUDYS_NAME))
    db.session.execute(delete(Study).filter_by(name=_NO_STUDYS_NAME))
    db.session.commit()
    # On a full disk, SQLite's log may have room for a few more writes.
    file = db.engine.url.database if db.engine.dialect.name == "sqlite" else None
    if file and shutil.disk_usage(file).free < MAX_REQUEST_BYTES:
        current_app.logger.error("The database's disk is full.")
        return {"status": "unavailable"}, 503
    return {"status": "ok"}


@blueprint.get("/health/<name>")
def setup(name: str) -> ResponseReturnValue:
    """For `check --url`, which sends a preview's key and the stamp of the draft that it stored."""
    if not STUDY_NAME.fullmatch(name):
        abort(404)
    told = ServerSetup(
        address=request.url_root,
        same_key=_has_key(name, "preview"),
        has_draft=draft_stamp(name) == request.args.get("draft", ""),
    )
    if told.same_key:
        told.release = __version__
        try:
            told.serves = draft_snapshot(name).digest
        except UserError as error:
            told.problem = str(error)
    return told.model_dump()


@blueprint.post("/health/<name>")
def endpoints(name: str) -> ResponseReturnValue:
    """For `check --url`. It makes real calls, so it takes a key that no printed link has."""
    if not (STUDY_NAME.fullmatch(name) and _has_key(name, "simulated")):
        abort(404)
    return verify_endpoints(draft_snapshot(name)).model_dump()


def _has_key(name: str, mode: Mode) -> bool:
    try:
        return read_pass(name, request.args.get("key", "")).mode == mode
    except BadLinkError:
        return False
