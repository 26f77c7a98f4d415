"""Which words people mark, and how well those agree with a reference."""

from analysis.outcomes.base import Chart, Outcome, OutcomeFamily, Trials


def _has_reference(trials: Trials) -> bool:
    return "overlap" in trials.task.scorer.columns


class Spans(OutcomeFamily):
    rank = 0
    scorers = ("overlap", "marked")
    outcomes = (
        Outcome(
            "overlap",
            "the overlap with the reference",
            "The F1 score of the marked words against the reference’s. It is 100% where neither "
            "has any.",
            lambda a: a.rows["overlap"],
            "fraction",
            asked=_has_reference,
        ),
        Outcome(
            "precision",
            "the precision of the marks",
            "The share of the marked words that are in the reference. Leaves out answers that "
            "mark nothing.",
            lambda a: a.rows["precision"],
            "fraction",
            asked=_has_reference,
        ),
        Outcome(
            "recall",
            "the recall of the marks",
            "The share of the reference’s words that are marked. Leaves out references that have "
            "none.",
            lambda a: a.rows["recall"],
            "fraction",
            asked=_has_reference,
        ),
        Outcome(
            "marked",
            "the share of words marked",
            "A word reaches from space to space. In scripts without spaces, each letter counts as "
            "a word.",
            lambda a: a.rows["marked"],
            "fraction",
        ),
        Outcome(
            "overlap_first",
            "the overlap before advice",
            "Scores the words that were marked first.",
            lambda a: a.rows["first_overlap"],
            "fraction",
            asked=lambda trials: _has_reference(trials) and trials.ask_twice(),
        ),
        Outcome(
            "marked_first",
            "the share of words marked before advice",
            "Counts the words that were marked first.",
            lambda a: a.rows["first_marked"],
            "fraction",
            asked=Trials.ask_twice,
            minor=True,
        ),
    )
    charts = (
        Chart("advice", "Before and after the advice", "Overlap", ("overlap_first", "overlap")),
    )
