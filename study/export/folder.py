"""The export folder: every version of a study's design, in one mode."""

from dataclasses import replace
from pathlib import Path

from protostudy.design.settings import read_design
from protostudy.errors import UserError
from protostudy.export import MANIFEST, Export, Manifest, write_export
from protostudy.folders import StudyFolder
from protostudy.formats.modes import Mode
from protostudy.helpers.schema import load_json
from protostudy.helpers.writing import remove_leftovers, was_interrupted
from study.export.build import build_export
from study.export.codes import with_codes
from study.export.outcomes import with_outcomes
from study.storage.studies import opened_snapshot


def write_all_versions(
    name: str, mode: Mode | None, out: Path, *, free_text: bool = True, run_outcomes: bool = False
) -> Export:
    """Write the latest version to `out`, and each other one to `out/versions/VERSION`.

    Only a command may ask to `run_outcomes`, since the server never runs a study's Python.
    """
    remove_leftovers(out)
    latest = build_export(name, mode)
    manifest = latest.manifest
    _refuse_to_mix(manifest, out)
    exports = [latest, *(build_export(name, manifest.mode, v) for v in manifest.other_versions)]
    if run_outcomes:
        exports = with_codes(list(map(with_outcomes, exports)))
    first, *others = exports if free_text else map(_without_free_text, exports)
    write_export(first, out, others)
    return latest


def _without_free_text(export: Export) -> Export:
    asked, design = export.questionnaires, export.design
    written = [q.text_key(q.column) for task in design.tasks for q in task.questions if q.free_text]
    responses, events = export.responses.drop(columns=written), export.events.copy()
    typing, turns = _typing_panels(export), export.turns.copy()
    tasks = [t.name for t in design.tasks if t.is_typed or (t.answer and t.answer.widget in typing)]
    responses.loc[responses["task"].isin(tasks), ["response", "first_response"]] = ""
    events.loc[events["panel"].isin(typing), "data"] = ""
    turns.loc[turns["panel"].isin(typing), ["message", "reply"]] = ""
    kept = asked[asked["kind"] != "text"]
    return replace(export, questionnaires=kept, responses=responses, events=events, turns=turns)


def _typing_panels(export: Export) -> list[str]:
    """A researcher who finds names in the data may set `free_text` after the last participant."""
    designs, folder = [export.design], StudyFolder.named(export.manifest.study)
    designs += [opened.settings] if (opened := opened_snapshot(folder.name)) else []
    designs += [read_design(folder)] if folder.study_file.exists() else []
    tables = (table for each in designs for table in each.declared.items())
    return [name for name, own in tables if own.keeps_typed_text(export.sample.bundle)]


def _refuse_to_mix(manifest: Manifest, out: Path) -> None:
    """Only an earlier export of the same study and mode may be written over."""
    if was_interrupted(out / MANIFEST):
        return
    if (out / MANIFEST).exists():
        earlier = load_json(out / MANIFEST, Manifest)
        if (earlier.study, earlier.mode) == (manifest.study, manifest.mode):
            return
        cause = f"This folder holds the {earlier.mode} answers of {earlier.study!r}."
    elif out.exists() and any(out.iterdir()):
        cause = "This folder has other files in it."
    else:
        return
    raise UserError(cause, file=out, remedy="Choose a new folder, so that nothing is overwritten.")
