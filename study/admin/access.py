"""Who gets in: the login, its cookie, and the guard against forged forms."""

from contextlib import suppress
from typing import cast
from urllib.parse import parse_qsl, urlencode

from flask import (
    Blueprint,
    Flask,
    Request,
    Response,
    abort,
    current_app,
    flash,
    g,
    redirect,
    request,
    session,
    url_for,
)
from flask.blueprints import BlueprintSetupState
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import validate_csrf
from werkzeug.exceptions import HTTPException
from wtforms import ValidationError

from study.admin.render import render
from study.participation.reasons import LONGEST_REASON
from study.storage import admin
from study.web.safety import content_policy

blueprint = Blueprint("access", __name__)


class _AdminCookie(SecureCookieSessionInterface):
    """Sent to /admin alone, wherever a proxy mounts it, and over HTTPS only where there is any."""

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        return super().open_session(app, request) if _is_admin(request) else None

    def get_cookie_path(self, app: Flask) -> str:
        return f"{request.script_root}/admin"

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def _is_admin(request: Request) -> bool:
    """By path, so that it also holds where no view of /admin was reached."""
    return request.path.split("/")[1] == "admin"


def confine_cookie(setup: BlueprintSetupState) -> None:
    app = cast(Flask, setup.app)
    app.session_interface = _AdminCookie()
    app.config.update(
        SESSION_COOKIE_NAME="protostudy_admin",
        SESSION_COOKIE_SAMESITE="Lax",
        # A page may stay open for hours. Its forms end with the session.
        WTF_CSRF_TIME_LIMIT=None,
    )


def guard() -> ResponseReturnValue | None:
    if admin.password_hash() is None:
        abort(403, "/admin is closed until a password is set with `protostudy password`.")
    g.logged_in = admin.is_logged_in(session.get("token", ""))
    logging_in = request.endpoint == "admin.access.login"
    if not (g.logged_in or logging_in):
        return _to_login()
    if request.method == "POST" and not _is_own_form():
        # Logging in replaces the forms' token, which the second of a double click still has.
        if logging_in and g.logged_in and request.form.get("csrf_token", "") == session.get("by"):
            return redirect(_page_after_login(), 303)
        cause = "Nothing was changed, since the form is out of date or cookies are off."
        abort(400, f"{cause} Reload its page, and send it again.")
    return None


def _is_own_form() -> bool:
    try:
        validate_csrf(request.form.get("csrf_token"))
    except ValidationError:
        return False
    return True


def _to_login() -> ResponseReturnValue:
    """A form is not acted on later, since the study may have moved on. Its page is shown again."""
    if request.method != "POST":
        return redirect(url_for("admin.access.login", next=_asked_for()), 303)
    if request.endpoint == "admin.access.logout":
        return redirect(url_for("admin.access.login"), 303)
    page = None
    if _is_own_form():
        # A form is sent to its own page, or to an address just below that.
        shown = request.url_rule and "GET" in (request.url_rule.methods or ())
        page = _asked_for() if shown else request.path.rpartition("/")[0]
        reason = request.form.get("reason", "")[:LONGEST_REASON]
        session["unsent"] = {"page": str(page).partition("?")[0], "reason": reason}
    return redirect(url_for("admin.access.login", next=page, unsent=1), 303)


def _asked_for() -> str | None:
    """This page, unless it is the one that logging in leads to anyway."""
    if request.endpoint == "admin.dashboard.studies":
        return None
    return f"{request.path}?{urlencode(request.args)}".removesuffix("?")


def _page_after_login() -> str:
    """Anyone can write `next`, so the address is made anew from the page of /admin it names."""
    path, _, query = request.args.get("next", "").partition("?")
    with suppress(HTTPException):
        endpoint, values = current_app.url_map.bind("").match(path, "GET")
        if endpoint.startswith("admin.") and endpoint.split(".")[1] not in ("access", "errors"):
            return f"{url_for(endpoint, **values)}?{urlencode(parse_qsl(query))}".removesuffix("?")
    return url_for("admin.dashboard.studies")


def forbid_framing(response: Response) -> Response:
    if _is_admin(request):
        response.headers["Content-Security-Policy"] = content_policy([], [])
        response.headers["X-Frame-Options"] = "DENY"
    return response


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    if request.method != "POST":
        return render("login")
    try:
        token = admin.log_in(request.form.get("password", ""))
    except admin.TooManyTriesError:
        wait = admin.TRIES_PERIOD.seconds
        error = f"There were too many tries. Wait {wait // 60} minutes."
        return render("login", error=error), 429, {"Retry-After": str(wait)}
    if token is None:
        return render("login", error="That is not the password."), 403
    unsent = session.get("unsent")
    session.clear()
    session.update(token=token, by=request.form["csrf_token"])
    if "unsent" in request.args:
        session["unsent"] = unsent
        flash("Your login had expired, so what you sent was not done. Please send it again.")
    return redirect(_page_after_login(), 303)


@blueprint.post("/logout")
def logout() -> ResponseReturnValue:
    admin.log_out(session.pop("token"))
    return redirect(url_for("admin.access.login"), 303)
