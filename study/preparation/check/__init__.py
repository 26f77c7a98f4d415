"""Everything that can be wrong with a study before launch, found in one pass."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlalchemy import select

from protostudy.bundle import read_bundle
from protostudy.design.sample import Sample
from protostudy.errors import UserError, UserErrors, suggest
from protostudy.folders import StudyFolder, study_names
from study.definition.page_pictures import page_pictures
from study.definition.snapshot import PAGES, Snapshot, read_page
from study.preparation.analysis_plan import unanswerable
from study.preparation.check import draw, stimuli, terms, translation, wording
from study.preparation.check.draft import Draft, read_draft
from study.preparation.cost import budget_shortfall, describe_budget
from study.preparation.freeze import preregistration
from study.preparation.launch import Edit, edit_of
from study.storage.renaming import refuse_renamed
from study.storage.studies import committed_snapshots, current_snapshot, opened_snapshot
from study.storage.tables import Study, db


@dataclass
class Findings:
    errors: list[UserError] = field(default_factory=list)
    """With any of these, the study cannot run."""
    warnings: list[UserError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What is no mistake, and could surprise."""
    edit: Edit | None = None
    """It is among the warnings too."""

    def refuse_errors(self) -> None:
        if self.errors:
            raise UserErrors(self.errors)


def check_study(folder: StudyFolder) -> Findings:
    """A mistake in one file, or in one key, does not hide the others. Nothing is stored."""
    draft = read_draft(folder)
    found = Findings([*draft.problems, *terms.unknown_test(draft)])
    found.errors += terms.foreign_currency(draft, closed=False)
    try:
        refuse_renamed(folder.name, if_closed=False)
    except UserError as error:
        found.errors.append(error)
    pages, texts = [], {}
    for name in PAGES:
        try:
            texts[name] = read_page(folder, name)
            pages.append(folder.pages / f"{name}.md")
        except UserError as error:
            found.errors.append(error)
    found.warnings += [
        *(leftover for page in pages for leftover in wording.in_page(page)),
        *wording.in_settings(draft),
        *terms.recruiting(draft, folder.name),
        *terms.foreign_currency(draft, closed=True),
        *terms.pay(draft),
        *terms.waiting(draft),
        *terms.recalled_answers(draft),
        *_unknown_barred_studies(draft),
    ]
    sample = _check_bundle(folder, draft, found)
    # What a design collects is known only once the design makes sense.
    spoiling = list(unanswerable(draft.settings, None if draft.problems else sample, draft.file))
    if sample:
        spoiling += [
            *wording.unfilled_variables(draft, pages, sample),
            *page_pictures(folder, draft.settings, sample, texts)[1],
            *translation.lost_variables(draft, sample, essential=True),
        ]
    snapshot = None if found.errors else current_snapshot(folder)
    # Mending these can start a new version, which no release may force on a running study.
    (found.warnings if snapshot and _is_running(snapshot) else found.errors).extend(spoiling)
    if snapshot and not found.errors:
        if edit := edit_of(snapshot):
            found.edit = edit
            found.warnings.append(UserError(str(edit), file=folder.path, remedy=edit.remedy))
        found.warnings += wording.unclear_options(draft, snapshot)
        found.warnings += _deviations(folder, snapshot)
        found.notes.append(describe_budget(snapshot))
        if shortfall := budget_shortfall(snapshot):
            found.warnings.append(draft.problem("limits.cost", shortfall, "Raise it."))
    return found


def _check_bundle(folder: StudyFolder, draft: Draft, found: Findings) -> Sample | None:
    """The items, if they can be drawn as the design asks."""
    try:
        bundle = read_bundle(folder)
    except UserError as error:
        found.errors += error.problems if isinstance(error, UserErrors) else [error]
        return None
    earlier = [snapshot.draw for snapshot in committed_snapshots(folder.name)]
    sample, problems = stimuli.try_to_draw(draft, bundle, earlier)
    found.errors += [*problems, *stimuli.missing_pictures(folder, sample, bundle)]
    found.warnings += [
        *stimuli.own_examples(folder, draft, sample, bundle),
        *stimuli.unknown_labels(draft, bundle),
        *stimuli.unknown_headings(draft, bundle),
    ]
    # A draw that had to leave a method out says nothing of the conditions that show it.
    if not sample or problems or draft.settings.methods != sample.bundle.methods.keys():
        return None
    found.warnings += [
        *translation.lost_variables(draft, sample, essential=False),
        *translation.left_in_english(draft, sample),
    ]
    if not draft.problems:
        flaws, found.notes = draw.review(draft, sample, bundle)
        found.warnings += flaws
    return sample


def _is_running(snapshot: Snapshot) -> bool:
    """Whether this wording of this version was opened, with this plan."""
    opened, plan = opened_snapshot(snapshot.study), snapshot.settings.analysis
    return bool(
        opened and (opened.experiment, opened.settings.analysis) == (snapshot.experiment, plan)
    )


def _unknown_barred_studies(draft: Draft) -> Iterator[UserError]:
    known = sorted({*study_names(), *db.session.scalars(select(Study.name))})
    for name in draft.settings.bar_participants_of:
        if name not in known:
            cause = f"This instance has no study {name!r}, so nobody is barred for it."
            yield draft.problem("bar_participants_of", cause, suggest(name, known))


def _deviations(folder: StudyFolder, snapshot: Snapshot) -> Iterator[UserError]:
    frozen = preregistration(snapshot, snapshot.settings.design())
    if frozen and frozen.deviations:
        places = ", ".join(deviation.place for deviation in frozen.deviations)
        yield UserError(
            f"The study differs from what was frozen in: {places}.",
            file=folder.path,
            remedy="Undo that, or the report will list each as a deviation.",
        )
