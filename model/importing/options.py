"""The options of `import`."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

from model.data.pictures import DEFAULT_SIDE, MAX_SIDE, MIN_SIDE

Positive = Annotated[
    str | None, Option(metavar="LABEL", help='Of two labels, the one that "yes" means.')
]
PictureSize = Annotated[
    int, Option(min=MIN_SIDE, max=MAX_SIDE, help="A picture's longer side, at most.")
]


@dataclass(frozen=True)
class ImportOptions:
    method: Annotated[
        str | None, Option(metavar="NAME", help="The method of all the explanations.")
    ] = None
    kind: Annotated[
        str | None, Option(help="The kind of all the explanations, such as prose or weights.")
    ] = None
    format: Annotated[
        str | None, Option(help="Of the texts for which a table names none: text or markdown.")
    ] = None
    scores_for: Annotated[
        str | None,
        Option(metavar="LABEL", help="Of two labels, the one that a score above 0 speaks for."),
    ] = None
    confidence_of: Annotated[
        str | None,
        Option(metavar="LABEL", help="Of two labels, the one whose probability the confidence is."),
    ] = None
    positive: Positive = None
    seed: Annotated[int, Option(min=0, help="Seeds the draw of random examples.")] = 0
    picture_size: PictureSize = DEFAULT_SIDE


NO_OPTIONS = ImportOptions()
