"""The commands that need a model. Each imports its code as it runs, for a quick `--help`."""

from pathlib import Path
from typing import Annotated

import typer

from model.data.pictures import DEFAULT_SIDE
from model.importing.options import NO_OPTIONS, ImportOptions, PictureSize, Positive
from protostudy.folders import StudyFolder
from protostudy.helpers.cli import StudyName, console, warn
from protostudy.helpers.table_options import NO_FLAGS, TableFlags


def build(name: StudyName) -> None:
    """Go from the data in model.toml, or a gallery design's stimuli/, to the bundle."""
    from model.build import build_bundle

    build_bundle(folder := StudyFolder.existing(name))
    _warn_of_lost_methods(folder)


def import_(
    name: StudyName,
    items: Annotated[
        Path, typer.Option(help="A table of text, image or features, and any truth or prediction.")
    ],
    explanations: Annotated[
        Path | None,
        typer.Option(help="A table of item and method, with each example or row of other advice."),
    ] = None,
    options: ImportOptions = NO_OPTIONS,
    flags: TableFlags = NO_FLAGS,
) -> None:
    """Make the bundle from another model's predictions and explanations.

    An option about tables is for all of them, unless it names items, explanations or credits, as
    in --column items.text=review and --encoding items=cp1252.
    """
    from model.importing.build import import_tables

    folder = StudyFolder.existing(name)
    bundle = import_tables(folder, items, explanations, options, flags)
    methods = f"the methods {', '.join(bundle.methods)}" if bundle.methods else "no method"
    labels = f" with {len(bundle.labels):,} labels" * bool(bundle.labels)
    console.print(
        f"Wrote {folder.bundle}: {len(bundle.items):,} items{labels}, "
        f"{len(bundle.examples):,} examples, and {methods}."
    )
    if len(bundle.labels) == 2 and bundle.items[0].truth:
        label = bundle.positive_first()[0]
        console.print(
            f"The positive label, which “yes” means, is “{label}”."
            if bundle.positive
            else f"Without --positive, the first label, “{label}”, counts as positive in strata "
            "and ratings."
        )
    if source := folder.built_from:
        warn(f"This study has a {source}, so `protostudy build {name}` would replace this.")
    _warn_of_lost_methods(folder)


def explain(
    name: StudyName,
    classifier: Annotated[
        str, typer.Option(help="A Hugging Face text or image classifier: its name or its folder.")
    ],
    train: Annotated[Path, typer.Option(help="What it learned from: label, and text or image.")],
    items: Annotated[Path, typer.Option(help="What participants may judge, in the same columns.")],
    method: Annotated[
        list[str] | None,
        typer.Option(help="Such as highlights. Repeatable. By default, all that suit but tracin."),
    ] = None,
    examples: Annotated[int, typer.Option(help="How many examples a method gives an item.")] = 5,
    pool: Annotated[int, typer.Option(help="How many items get attributions.")] = 100,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name for each class, in the classifier's order."),
    ] = None,
    positive: Positive = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the pool and every draw.")] = 0,
    picture_size: PictureSize = DEFAULT_SIDE,
    flags: TableFlags = NO_FLAGS,
) -> None:
    """Make the bundle by explaining a classifier that is already trained.

    An option about tables is for all of them, unless it names train, items or credits, as in
    --column train.text=sentence.
    """
    from model.explain import explain_files
    from model.explain.options import Options
    from protostudy.helpers.schema import validate

    given = {
        "methods": method or (),
        "examples": examples,
        "pool": pool,
        "labels": label or (),
        "positive": positive,
        "seed": seed,
        "picture_size": picture_size,
    }
    options = validate(given, Options, "The options")
    explain_files(folder := StudyFolder.existing(name), classifier, train, items, options, flags)
    _warn_of_lost_methods(folder)


def _warn_of_lost_methods(folder: StudyFolder) -> None:
    for method in sorted(path.name for path in folder.generated.glob("*")):
        if (command := folder.generating_command(method)).is_file():
            warn(
                f"The new bundle lacks the generated method {method!r}. This adds it again, and "
                f"pays only for items that changed: {command.read_text('utf-8').strip()}"
            )


def predictor(
    name: StudyName,
    classifier: Annotated[
        str | None,
        typer.Option(
            help="A Hugging Face text classifier's name or folder, or a scikit-learn model's file "
            "from joblib.dump. Loading such a file runs its code, so name only one that you trust."
        ),
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="The bundle's name for each class, in the classifier's order."
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=1, max=65535, help="By default that of the what-if panel's endpoint, or else 8081."
        ),
    ] = None,
) -> None:
    """Serve the study's model on this machine, for a what-if panel.

    That is the model that `build` trained or `explain` was given, unless --classifier names one.
    """
    from model.predictor import serve

    serve(name, classifier, labels=label or (), port=port)


COMMANDS = (build, import_, explain, predictor)
