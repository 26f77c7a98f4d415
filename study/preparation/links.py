"""A study's links: live ones for each recruiter, and signed ones for the other modes."""

from study.definition.snapshot import Snapshot
from study.participation.tokens import Pass, sign_pass
from study.storage.listings import as_listed
from study.storage.studies import load_snapshot
from study.storage.tables import Study, db


def signed_link(base: str, study: str, granted: Pass) -> str:
    return f"{base}/s/{study}?key={sign_pass(study, granted)}"


def pasteable_links(snapshot: Snapshot, base: str) -> dict[str, dict[str, str]]:
    """What to paste, by section and by where to paste it."""
    name, recruiters = snapshot.study, snapshot.settings.recruiters.accepted()
    entries = {"Live": f"{base}/s/{name}?", "Pilot": f"{signed_link(base, name, Pass('pilot'))}&"}
    sections = {
        f"{mode}: {recruiter.title or via}": recruiter.links(f"{entry}via={via}")
        for mode, entry in entries.items()
        for via, recruiter in recruiters.items()
    }
    previews = {arm: signed_link(base, name, Pass("preview", arm)) for arm in snapshot.arms}
    anyone = {"Any arm": signed_link(base, name, Pass("preview"))}
    return sections | {"Preview, for you alone": anyone | previews}


def link_warnings(snapshot: Snapshot, base: str) -> list[str]:
    """Why these links would not yet take a participant there and back."""
    recruiters, study = snapshot.settings.recruiters, db.session.get(Study, snapshot.study)
    found = [
        f"Nobody can be sent back to {recruiter.title} until recruiters.{via}.{key} is set."
        for via, recruiter in recruiters.accepted().items()
        for key in as_listed(recruiter, snapshot.study).missing()
    ]
    if not base.startswith("https://"):
        found.append("Recruiters need an https:// address.")
    opening = f"`protostudy open {snapshot.study}`"
    if not (study and study.snapshot and study.state == "open"):
        found.append(f"The live links admit nobody until you run {opening}.")
    elif load_snapshot(study.snapshot).settings.recruiters != recruiters:
        found.append(f"The live links follow the earlier [recruiters] until you run {opening}.")
    return found
