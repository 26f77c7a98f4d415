"""Response headers, the request limit, and logs that hold no token, id or address."""

import logging
import re
from functools import lru_cache

from flask import Blueprint, Flask, Response, abort, g, request

from study.recruiters import DEFAULT_RECRUITERS, Recruiters

MAX_REQUEST_BYTES = 256_000
_PRIVATE = re.compile(r"(?<=/p/)[^\s/]+|(?<=\?)\S+|(?<=ip=)\S+")

blueprint = Blueprint("safety", __name__)


@blueprint.before_app_request
def refuse_nul() -> None:
    """No address has a NUL in it, and PostgreSQL would fail on looking one up."""
    if "\0" in request.path:
        abort(404)


@blueprint.after_app_request
def add_headers(response: Response) -> Response:
    """A view that has set one of these headers itself keeps it."""
    snapshot = g.get("snapshot")
    recruiters = snapshot.settings.recruiters if snapshot else DEFAULT_RECRUITERS
    headers = {
        "Content-Security-Policy": _policy_for(recruiters),
        "Cache-Control": "no-store",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "X-Robots-Tag": "noindex",
    }
    own = set(response.headers.keys())
    response.headers.extend([header for header in headers.items() if header[0] not in own])
    return response


@lru_cache(maxsize=64)
def _policy_for(recruiters: Recruiters) -> str:
    accepted = recruiters.accepted().values()
    return content_policy(
        [origin for recruiter in accepted for origin in recruiter.framed_by()],
        [origin for recruiter in accepted for origin in recruiter.posts_to()],
    )


def content_policy(framers: list[str], receivers: list[str]) -> str:
    directives = {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "img-src": ["'self'"],
        "font-src": ["'self'"],
        "connect-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'", *receivers],
        "frame-ancestors": framers or ["'none'"],
    }
    return "; ".join(" ".join([name, *sources]) for name, sources in directives.items())


def keep_out_of_logs(app: Flask) -> None:
    for logger in (app.logger, logging.getLogger("gunicorn.error")):
        logger.addFilter(_redact)


def _redact(record: logging.LogRecord) -> bool:
    record.msg, record.args = _PRIVATE.sub("…", record.getMessage()), None
    return True
