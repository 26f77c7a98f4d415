"""Error pages that speak to a researcher, not to a participant."""

from typing import NoReturn

from flask import Blueprint, abort, current_app
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import HTTPException

from protostudy.errors import UserError
from study.admin.render import render

blueprint = Blueprint("errors", __name__)


@blueprint.route("/<path:_rest>", methods=["GET", "POST"])
def unknown(_rest: str) -> NoReturn:
    abort(404)


def handle_errors(admin: Blueprint) -> None:
    # Flask prefers the app's handler for a status code to a blueprint's for a whole class.
    for kind in (HTTPException, 413, 500):
        admin.register_error_handler(kind, _refused)
    admin.register_error_handler(UserError, _mistaken)
    admin.register_error_handler(SQLAlchemyError, _unavailable)


def _refused(error: HTTPException) -> ResponseReturnValue:
    return render("message", heading=error.name, text=error.description), error.code or 400


def _mistaken(error: UserError) -> ResponseReturnValue:
    return render("message", heading="That was not done", text=str(error)), 409


def _unavailable(error: SQLAlchemyError) -> ResponseReturnValue:
    current_app.logger.error("The database failed: %s", str(error).partition("\n")[0])
    return render("message", heading="The database did not answer", text="Try again soon."), 503
