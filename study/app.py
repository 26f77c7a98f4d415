"""The application factory."""

import os

from flask import Flask
from werkzeug.middleware.proxy_fix import ProxyFix

from protostudy.errors import UserError
from protostudy.folders import STATIC, TEMPLATES
from study import admin
from study.storage.connection import connect
from study.web import assets, entry, errors, participant, safety


def create_app() -> Flask:
    app = Flask("study", template_folder=TEMPLATES, static_folder=STATIC)
    app.config.update(MAX_CONTENT_LENGTH=safety.MAX_REQUEST_BYTES, SEND_FILE_MAX_AGE_DEFAULT=3600)
    app.jinja_options = app.jinja_options | {"trim_blocks": True, "lstrip_blocks": True}
    connect(app)
    for module in (safety, errors, entry, participant, assets, admin):
        app.register_blueprint(module.blueprint)
    safety.keep_out_of_logs(app)
    if proxies := _trusted_proxies():
        trusted = dict.fromkeys(["x_proto", "x_host", "x_prefix"], proxies)
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=0, **trusted)  # type: ignore[method-assign]
    return app


def _trusted_proxies() -> int:
    given = os.environ.get("PROTOSTUDY_PROXIES") or "0"
    if not given.isdecimal():
        remedy = "Set it to the number of reverse proxies in front of the server."
        raise UserError(f"{given!r} is not a count.", place="PROTOSTUDY_PROXIES", remedy=remedy)
    return int(given)
