"""`build`: read a study's `model.toml`, and run the method that it names.

Each method is imported only when the settings and data are known to be good: its libraries take
seconds to load, and torch may be absent.
"""

from pathlib import Path

from model.data.corpus import Corpus
from model.data.readers import read_corpus
from model.settings import ModelFile
from protostudy.errors import UserError, mistakes_in
from protostudy.folders import StudyFolder
from protostudy.helpers.cli import console
from protostudy.helpers.schema import load_toml


def build_bundle(folder: StudyFolder) -> None:
    if folder.stimuli.is_dir() and not folder.model_file.exists():
        _import_stimuli(folder)
        return
    settings = load_toml(folder.model_file, ModelFile)
    data = folder.path / Path(settings.data.path).expanduser() if settings.data.path else None
    with mistakes_in(folder.model_file, "data.path"):
        if data and not data.exists():
            remedy = "Correct the path. A relative one starts from the study's folder."
            raise UserError(f"There is no file or folder {str(data)!r}.", remedy=remedy)
        if not (data or settings.groups):
            remedy = "Name a table of texts and labels, or the propaganda corpus's folder."
            raise UserError("This key is required.", remedy=remedy)
    if settings.groups:
        from model.groups.build import build_groups

        build_groups(folder, data, settings.groups, settings.data)
    elif data:
        _build_from_texts(folder, data, settings)


def _import_stimuli(folder: StudyFolder) -> None:
    from model.importing.build import import_tables

    items, advice = folder.stimuli / "items.csv", folder.stimuli / "explanations.csv"
    given = advice if advice.exists() else None
    bundle = import_tables(folder, items, given, by_import=False)
    console.print(f"Imported {len(bundle.items):,} items from {folder.stimuli}.")


def _build_from_texts(folder: StudyFolder, data: Path, settings: ModelFile) -> None:
    corpus = read_corpus(data, settings.data)
    console.print(_summary(corpus))

    from model.prototex.build import build_prototex

    names = settings.prototex.model_dump(include={"encoder", "fit_encoder"})
    local = {key: folder.path / Path(name).expanduser() for key, name in names.items() if name}
    changes = {key: str(path) for key, path in local.items() if path.is_dir()}
    build_prototex(folder, corpus, settings.prototex.model_copy(update=changes))


def _summary(corpus: Corpus) -> str:
    dev, test = (sum(corpus.in_train(split)) for split in (corpus.dev, corpus.test))
    boilerplate = sum(s.boilerplate for s in corpus.train + corpus.dev + corpus.test)
    return (
        f"Read {len(corpus.train):,} train, {len(corpus.dev):,} dev and {len(corpus.test):,} test "
        f"texts in {len(corpus.labels)} classes. {dev:,} dev and {test:,} test texts also occur in "
        f"train, and {boilerplate:,} texts are boilerplate."
    )
