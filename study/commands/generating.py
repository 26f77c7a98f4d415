"""The command that has a language model write advice."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from protostudy.folders import StudyFolder
from protostudy.helpers.cli import StudyName


def generate(
    name: StudyName,
    method: Annotated[str, typer.Argument(help="The name by which a condition shows the texts.")],
    endpoint: Annotated[str, typer.Option(help="One of the [endpoints] of study.toml.")],
    prompt: Annotated[Path, typer.Option(help="A text file, with variables such as {{ item }}.")],
    max_tokens: Annotated[
        int, typer.Option(min=1, max=100_000, help="Of one text, with any hidden reasoning.")
    ] = 400,
    temperature: Annotated[
        float | None, typer.Option(min=0, max=2, help="By default, the endpoint's own.")
    ] = None,
    parallel: Annotated[int, typer.Option(min=1, max=64, help="How many calls at once.")] = 4,
    drawn: Annotated[
        bool, typer.Option("--drawn", help="Write for only the items that the study draws.")
    ] = False,
    leave_out: Annotated[
        bool, typer.Option("--leave-out", help="Do without the items whose reply is unusable.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite a method that was made in another way.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before sending.")] = False,
) -> None:
    """Have a language model write a method of prose for the bundle's items.

    It shows the cost and asks first. Every reply is kept, so a second run pays only for the rest.
    """
    from study.generation.job import Order, read_job
    from study.generation.run import generate_method

    order = Order(method, endpoint, prompt, max_tokens, temperature)
    job = read_job(StudyFolder.existing(name), order, replace=replace)
    again = ["protostudy", "generate", name, method, "--endpoint", endpoint]
    again += ["--prompt", str(prompt.resolve()), "--max-tokens", str(max_tokens)]
    again += [] if temperature is None else ["--temperature", str(temperature)]
    again += ["--drawn"] * drawn + ["--leave-out"] * leave_out
    generate_method(
        job,
        shlex.join(again),
        lambda: yes or typer.confirm("Go on?", abort=True),
        parallel=parallel,
        drawn=drawn,
        leave_out=leave_out,
    )
