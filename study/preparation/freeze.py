"""Freezing a study's design before it runs, and finding what has changed since."""

import json
from pathlib import Path

from sqlalchemy import func, select

from protostudy.design import Design
from protostudy.design.comparable import differences, fingerprint, flatten
from protostudy.design.description import (
    describe_exclusion,
    describe_scale,
    describe_strata,
    describe_task,
)
from protostudy.errors import UserError, UserErrors
from protostudy.export import Deviation, Preregistration
from protostudy.folders import StudyFolder
from protostudy.formats.pinned import PROVENANCE, compact_json, pinned
from protostudy.helpers.text import listed
from protostudy.helpers.writing import writing
from study.definition.snapshot import Snapshot
from study.preparation.analysis_plan import describe_questions, describe_tests, unanswerable
from study.preparation.documents import MARKDOWN_DOCUMENTS
from study.storage.studies import current_snapshot, load_snapshot, store_snapshot
from study.storage.tables import Freeze, Participant, db


def freeze_study(folder: StudyFolder) -> tuple[Freeze, Snapshot]:
    """Record the study as its files are. Until the first live participant it can be redone."""
    snapshot = current_snapshot(folder)
    describe_tests(snapshot.settings.analysis)  # A plan with an unknown test must not be frozen.
    registered = _registered(snapshot)
    live = select(func.count()).select_from(Participant).filter_by(study=folder.name, mode="live")
    started = db.session.scalars(live).one()
    if frozen := db.session.get(Freeze, folder.name):
        if _registered(load_snapshot(frozen.snapshot)) == registered:
            return frozen, snapshot
        if started:
            raise UserError(
                f"The study was frozen on {frozen.frozen_at:%Y-%m-%d}, and has live participants.",
                file=folder.study_file,
                remedy="Keep that record: the report lists each change as a deviation.",
            )
        db.session.delete(frozen)
    if problems := list(unanswerable(snapshot.settings, snapshot.sample, folder.study_file)):
        raise UserErrors(problems)
    stored = store_snapshot(snapshot, folder)
    db.session.flush()
    frozen = Freeze(
        study=folder.name, snapshot=stored, digest=fingerprint(registered), answers_before=started
    )
    db.session.add(frozen)
    db.session.commit()
    return frozen, snapshot


def write_preregistration(folder: StudyFolder, frozen: Freeze, snapshot: Snapshot) -> Path:
    """Each frozen design gets a draft of its own, so that one already edited is never replaced."""
    path = folder.path / f"preregistration-{frozen.digest[:8]}.md"
    if not path.exists():
        tests = describe_tests(
            snapshot.settings.analysis, stratified=len(snapshot.sample.strata) > 1
        )
        values = {"frozen": frozen, "snapshot": snapshot, "design": snapshot.settings}
        draft = MARKDOWN_DOCUMENTS.get_template("study/preregistration.md").render(
            describe_task=describe_task,
            listed=listed,
            tests=tests,
            questions=describe_questions(snapshot.settings),
            scales=list(map(describe_scale, snapshot.settings.scales)),
            strata=describe_strata(snapshot.sample),
            exclusion=describe_exclusion(snapshot.settings),
            **values,
        )
        with writing(path) as partial:
            partial.write_text(f"{draft}\n", "utf-8")
    return path


def preregistration(snapshot: Snapshot, design: Design) -> Preregistration | None:
    """The study's frozen record, with each way in which `snapshot` under `design` departs."""
    frozen = db.session.get(Freeze, snapshot.study)
    if frozen is None:
        return None
    then, now = _registered(load_snapshot(frozen.snapshot)), _registered(snapshot, design)
    return Preregistration(
        digest=frozen.digest,
        frozen_at=frozen.frozen_at,
        answers_before=frozen.answers_before,
        deviations=tuple(
            Deviation(place=place, frozen=then.get(place, "absent"), now=now.get(place, "absent"))
            for place in differences(then, now)
        ),
    )


def _registered(snapshot: Snapshot, design: Design | None = None) -> dict[str, str]:
    """Everything that a preregistration commits to, by its place. Long parts go by their hash."""
    stimuli = pinned(snapshot.sample, "sample", defaults=True, without=[PROVENANCE])
    hashed = {f"pages/{name}.md": text for name, text in snapshot.pages.items()}
    hashed |= {f"pages/{path}": name for path, name in snapshot.pictures.items()}
    hashed |= {
        "items and examples": json.dumps(stimuli),
        "words": compact_json(pinned(snapshot.settings.words, "settings.words", defaults=True)),
    }
    form = pinned(design or snapshot.settings.design(), "settings", defaults=True)
    settings = dict(flatten(form))
    return settings | {place: f"hash {fingerprint(text)[:10]}" for place, text in hashed.items()}
