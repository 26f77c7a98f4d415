"""The model of a gallery design. It is fitted anew at each start, so no pickle is shipped."""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from protostudy.errors import UserError

TRAINING_FILE = "training.csv"


def fit_on(file: Path) -> Any:
    """A logistic regression, from a table of `truth` and a record's fields."""
    categories = (OneHotEncoder(), make_column_selector(dtype_exclude="number"))
    columns = make_column_transformer(categories, remainder=StandardScaler())
    # Newton's method converges fully, so every machine finds the same weights.
    model = make_pipeline(columns, LogisticRegression(solver="newton-cholesky", tol=1e-10))
    try:
        table = pd.read_csv(file)
        return model.fit(table.drop(columns="truth"), table["truth"])
    except (KeyError, ValueError) as error:
        cause = f"No model can be fitted on this table ({str(error).splitlines()[0]})."
        remedy = "Restore the starter's file, or give your own model with --classifier."
        raise UserError(cause, file=file, remedy=remedy) from None
