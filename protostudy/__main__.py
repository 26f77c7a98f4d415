"""The `protostudy` command, which has every other package's commands."""

import sys
from pathlib import Path

import typer

from protostudy.helpers.cli import new_app, run


def application() -> typer.Typer:
    from analysis.commands import COMMANDS as ANALYSIS
    from model.commands import COMMANDS as MODEL
    from study.commands import COMMANDS as STUDY

    summary = "Find out whether a model's explanations help people."
    return new_app(summary, [STUDY[0], *MODEL, *STUDY[1:], *ANALYSIS])


def main() -> None:
    run(application())


if __name__ == "__main__":
    # `python -m` looks in the working folder first, where a researcher may have a model.py.
    sys.path.sort(key=lambda folder: Path(folder) == Path.cwd())
    main()
