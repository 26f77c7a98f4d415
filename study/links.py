"""A study's links: live ones for each recruiter, and signed ones for the other modes."""

from study.signing import Pass, sign_pass
from study.snapshot import Snapshot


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
