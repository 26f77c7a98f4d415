"""Everything that can be wrong with a study before launch, found in one pass."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlalchemy import select

from protostudy.errors import UserError, UserErrors, suggest
from protostudy.folders import StudyFolder, study_names
from protostudy.formats.bundle import Bundle, read_bundle
from study.definition.snapshot import PAGES, Snapshot, read_page
from study.preparation.check import stimuli, terms, wording
from study.preparation.check.draft import Draft, read_draft
from study.preparation.freeze import preregistration
from study.preparation.launch import other_live_versions
from study.storage.studies import current_snapshot, load_snapshot
from study.storage.tables import Study, db


@dataclass
class Findings:
    errors: list[UserError] = field(default_factory=list)
    """With any of these, the study cannot run."""
    warnings: list[UserError] = field(default_factory=list)

    def refuse_errors(self) -> None:
        if self.errors:
            raise UserErrors(self.errors)


def check_study(folder: StudyFolder) -> Findings:
    """A mistake in one file, or in one key, does not hide the others. Nothing is stored."""
    draft = read_draft(folder)
    found = Findings([*draft.problems, *terms.unknown_test(draft)])
    for name in PAGES:
        try:
            read_page(folder, name)
        except UserError as error:
            found.errors.append(error)
        else:
            found.warnings += wording.in_page(folder.pages / f"{name}.md")
    found.warnings += [
        *wording.in_settings(draft),
        *terms.recruiting(draft),
        *terms.pay(draft),
        *terms.outcomes(draft),
        *_unknown_barred_studies(draft),
    ]
    try:
        bundle = read_bundle(folder)
    except UserError as error:
        found.errors += error.problems if isinstance(error, UserErrors) else [error]
    else:
        _check_bundle(folder, draft, bundle, found)
    if not found.errors:
        snapshot = current_snapshot(folder)
        found.warnings += [*_new_version(folder, snapshot), *_deviations(folder, snapshot)]
    return found


def _check_bundle(folder: StudyFolder, draft: Draft, bundle: Bundle, found: Findings) -> None:
    sample, problems = stimuli.try_to_draw(draft, bundle)
    found.errors += [*problems, *stimuli.missing_pictures(folder, sample, bundle)]
    found.warnings += [
        *stimuli.own_examples(folder, draft, sample, bundle),
        *stimuli.unknown_labels(draft, bundle),
    ]


def _unknown_barred_studies(draft: Draft) -> Iterator[UserError]:
    known = sorted({*study_names(), *db.session.scalars(select(Study.name))})
    for name in draft.settings.bar_participants_of:
        if name not in known:
            cause = f"This instance has no study {name!r}, so nobody is barred for it."
            yield draft.problem("bar_participants_of", cause, suggest(name, known))


def _new_version(folder: StudyFolder, snapshot: Snapshot) -> Iterator[UserError]:
    study = db.session.get(Study, folder.name)
    opened = load_snapshot(study.snapshot).version if study and study.snapshot else ""
    if count := other_live_versions(snapshot).get(opened):
        yield UserError(
            f"The design, items or pages have changed, so opening starts version "
            f"{snapshot.version}. Live participants who met another version ({count} met "
            f"{opened}) do not count toward its places, and are exported apart.",
            file=folder.path,
            remedy="To carry on with their version instead, undo the change and open again.",
        )


def _deviations(folder: StudyFolder, snapshot: Snapshot) -> Iterator[UserError]:
    frozen = preregistration(snapshot, snapshot.settings.design())
    if frozen and frozen.deviations:
        places = ", ".join(deviation.place for deviation in frozen.deviations)
        yield UserError(
            f"The study differs from what was frozen in: {places}.",
            file=folder.path,
            remedy="Undo that, or the report will list each as a deviation.",
        )
