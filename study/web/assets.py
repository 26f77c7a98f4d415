"""Pictures and their credits."""

import mimetypes

from flask import Blueprint, Response, abort, g, url_for
from sqlalchemy import select

from study.storage.studies import load_snapshot
from study.storage.tables import Image, StoredSnapshot, db
from study.web.render import render

blueprint = Blueprint("assets", __name__)


@blueprint.get("/s/<name>/images/<image>")
def image(name: str, image: str) -> Response:
    content = db.session.scalar(select(Image.content).filter_by(name=image)) or abort(404)
    forever = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(content, headers=forever, mimetype=mimetypes.guess_type(image)[0])


@blueprint.get("/s/<name>/credits/<digest>")
def credits(name: str, digest: str) -> str:
    if not db.session.scalar(select(StoredSnapshot.digest).filter_by(study=name, digest=digest)):
        abort(404)
    g.snapshot = load_snapshot(digest)
    credited = {s.image: s.credit for s in g.snapshot.sample.bundle.stimuli() if s.credit}
    # In the order of their hashes, which says nothing of their groups.
    pictures = [
        (url_for("assets.image", name=name, image=image), credited[image])
        for image in sorted(filter(None, credited))
    ]
    return render("credits", pictures=pictures)
