"""The health check: whether an answer could be stored now."""

import shutil

from flask import Blueprint, current_app
from flask.typing import ResponseReturnValue
from sqlalchemy import delete, insert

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
