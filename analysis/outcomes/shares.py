"""How often each option is chosen, where the answer is an opinion."""

from analysis.outcomes.base import OPTION, SHARE, Outcome, OutcomeFamily, of_option, option_names


class Shares(OutcomeFamily):
    rank = 0
    scorers = ("shares",)
    prefix = SHARE + OPTION

    @staticmethod
    def of_column(column: str) -> Outcome:
        return of_option(
            column,
            "",
            "The share of answers that choose the option, where it was on offer.",
            lambda trials: column.partition(OPTION)[2] in option_names(trials.offered()),
        )
