"""/admin: where a researcher watches and steers a study. No recruiter's id is read here."""

from flask import Blueprint

from study.admin import access, looking, steering, trouble, watching

blueprint = Blueprint("admin", __name__, url_prefix="/admin")
blueprint.before_request(access.guard)
blueprint.after_app_request(access.forbid_framing)
blueprint.record_once(access.confine_cookie)
trouble.handle_errors(blueprint)
for module in (access, watching, steering, looking, trouble):
    blueprint.register_blueprint(module.blueprint)
