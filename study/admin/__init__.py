"""/admin: where a researcher watches and steers a study. No recruiter's id is read here."""

from flask import Blueprint

from study.admin import access, actions, dashboard, errors, preview

blueprint = Blueprint("admin", __name__, url_prefix="/admin")
blueprint.before_request(access.guard)
blueprint.after_app_request(access.forbid_framing)
blueprint.record_once(access.confine_cookie)
errors.handle_errors(blueprint)
for module in (access, dashboard, actions, preview, errors):
    blueprint.register_blueprint(module.blueprint)
