"""Merging strata that are too thin to show how their items differ."""

import pandas as pd


def merge_thin_strata(answers: pd.DataFrame) -> "pd.Series[str]":
    """Each answer's stratum for the tests.

    Items are compared within a participant, condition and stratum, which takes two of them. With
    many classes there is often one. Such strata are merged by whether the model is right, which
    matters most, and then altogether. The differences between them then count as noise, which
    errs towards wider intervals.
    """
    strata = answers["stratum"]
    right = answers["model_right"].groupby(answers["item"])
    merged = {True: "model right (merged)", False: "model wrong (merged)"}
    judged = answers["truth"] != ""
    strata = strata.mask(_thin(answers, strata) & judged, right.transform("first").map(merged))
    return strata.mask(_thin(answers, strata), "(merged)")


def _thin(answers: pd.DataFrame, strata: "pd.Series[str]") -> "pd.Series[bool]":
    if strata.nunique() == 1:
        return pd.Series(False, strata.index)
    repeated = answers[["participant", "condition"]].assign(stratum=strata).duplicated()
    return ~strata.isin(strata[repeated].unique())
