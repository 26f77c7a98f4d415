"""What each outcome is, and what each answer scores on it."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from analysis.responses import example_labels
from protostudy.design.outcomes import main_outcome
from protostudy.design.scoring import right_answer
from protostudy.formats.bundle import UNSURE

Scale = Literal["share", "log", "points"]


@dataclass(frozen=True)
class Outcome:
    label: str
    meaning: str
    scale: Scale = "share"


def _with_parts(name: str, meaning: str) -> dict[str, Outcome]:
    return {
        name: Outcome(name, f"{meaning} “No idea” counts as wrong."),
        f"{name}_answered": Outcome(f"{name} when answered", "Leaves out “no idea”."),
        f"{name}_model_right": Outcome(
            f"{name} where the model is right", "Only items that the model gets right."
        ),
        f"{name}_model_wrong": Outcome(
            f"{name} where the model is wrong", "Only items that the model gets wrong."
        ),
        f"{name}_first": Outcome(f"{name} before advice", "Scores the answer given first."),
    }


OUTCOMES = {
    **_with_parts("accuracy", "The answer equals the true label."),
    **_with_parts("simulability", "The answer equals the model’s prediction."),
    "over_reliance": Outcome("over-reliance", "Agreeing with the model where it is wrong."),
    "under_reliance": Outcome(
        "under-reliance", "Choosing another label than the model’s where it is right."
    ),
    "changed": Outcome("change of answer", "The answer after the advice differs from the first."),
    "unsure": Outcome("the “no idea” rate", "The answer is “no idea”."),
    "unsure_model_right": Outcome("“no idea” where the model is right", "Only those items."),
    "unsure_model_wrong": Outcome("“no idea” where the model is wrong", "Only those items."),
    "rating": Outcome("the five-point answer", "From 1, definitely not, to 5.", "points"),
    "confidence": Outcome("confidence", "As rated with each answer.", "points"),
    "seconds": Outcome("time per answer", "Compared on a log scale, as a ratio.", "log"),
    "condition_rating": Outcome(
        "the rating of the condition", "From 1 to 5, given once after each condition.", "points"
    ),
}


def score(answers: pd.DataFrame, kind: str) -> pd.DataFrame:
    """A column for each outcome that some answer measures, NaN where this one does not."""
    main = main_outcome(kind)
    response, first = answers["response"], answers["first_response"]
    truth, prediction = answers["truth"], answers["model_prediction"]
    target = right_answer(kind, truth, prediction)
    right, answered = response == target, response != UNSURE
    model_right, model_wrong = prediction == truth, (prediction != truth) & (prediction != "")

    def share(holds: "pd.Series[bool]", among: "pd.Series[bool]") -> "pd.Series[float]":
        return holds.astype(float).where(among)

    scores = {main: right.astype(float)}
    if kind != "grouping":
        scores[f"{main}_answered"] = share(right, answered)
        scores[f"{main}_model_right"] = share(right, model_right)
        scores[f"{main}_model_wrong"] = share(right, model_wrong)
    if kind == "decision":
        scores["over_reliance"] = share(response == prediction, model_wrong)
        scores["under_reliance"] = share(answered & (response != prediction), model_right)
    scores[f"{main}_first"] = share(first == target, first != "")
    scores["changed"] = share(first != response, first != "")
    scores["unsure"] = (~answered).astype(float)
    if kind == "simulation":
        scores["unsure_model_right"] = share(~answered, model_right)
        scores["unsure_model_wrong"] = share(~answered, model_wrong)
    scores["rating"], scores["confidence"] = answers["rating"], answers["confidence"]
    scores["seconds"] = answers["seconds"].transform(np.log)
    return pd.DataFrame(scores).dropna(axis="columns", how="all")


def label_count(answers: pd.DataFrame) -> "pd.Series[float]":
    """How many labels each answer chose among: as recorded, or else all that the task has."""
    labels = set(pd.unique(answers[["truth", "response", "model_prediction"]].to_numpy().ravel()))
    return answers["options"].fillna(max(2, len(labels - {"", UNSURE})))


def chance(answers: pd.DataFrame) -> tuple[float, float]:
    """What guessing scores overall, and when answered. Two of the scale's five points are right."""
    labels = label_count(answers)
    on_the_scale = (labels == 2) & answers["rating"].between(1, 5)
    return float((1 / labels).mask(on_the_scale, 0.4).mean()), float((1 / labels).mean())


def copying_score(answers: pd.DataFrame, kind: str) -> float | None:
    """The score of always answering with the examples' commonest label. A tie is a guess."""
    target = right_answer(kind, answers["truth"], answers["model_prediction"])
    scored = total = 0.0
    for (written, wanted), times in Counter(
        zip(answers["example_labels"], target, strict=True)
    ).items():
        if counts := Counter(example_labels(written)):
            commonest = [label for label, count in counts.items() if count == max(counts.values())]
            scored += times * (wanted in commonest) / len(commonest)
            total += times
    return scored / total if total else None
