"""Which of a task's results lead its findings, figures and tables."""

from collections.abc import Iterator, Mapping

from analysis.outcomes.base import QUESTION
from analysis.preferences.results import Preferences
from analysis.results import OutcomeResult, TaskDetails
from protostudy.tasks import TASK_KINDS

Group = list[OutcomeResult]
"""One outcome, or each option of one choice."""


def grouped(outcomes: Mapping[str, OutcomeResult]) -> dict[str, Group]:
    groups: dict[str, Group] = {}
    for name, result in outcomes.items():
        groups.setdefault(result.among or name, []).append(result)
    return groups


def featured(outcomes: Mapping[str, OutcomeResult], details: TaskDetails) -> dict[str, Group]:
    """The main outcome, its kind's further ones and, where all is opinion, every question."""
    groups, main = grouped(outcomes), outcomes[details.main_outcome].among or details.main_outcome
    questions = [name for name in groups if name.startswith(QUESTION) and not details.has_truth]
    names = (main, *TASK_KINDS[details.kind].further_findings, *questions)
    return {name: groups[name] for name in names if name in groups}


def commonest(options: Group, condition: str | None = None) -> Group:
    """First those that were chosen most, under one condition or on average."""

    def share(option: OutcomeResult) -> float:
        return sum(e.mean or 0 for n, e in option.conditions.items() if condition in (None, n))

    return sorted(options, key=share, reverse=True)


def each_condition(found: Mapping[str, Preferences]) -> Iterator[tuple[Preferences, str]]:
    """Each with its condition's name, if there are several."""
    return ((own, name if len(found) > 1 else "") for name, own in found.items())
