"""Generated applications for a loan, on which `protostudy predictor` fits its model."""

import numpy as np
import pandas as pd
from tables import SETS, write

from model.predictor.gallery import TRAINING_FILE, fit_on

HOUSING = {"Owns a home": 1.0, "Rents": -0.8, "Lives with family": 0.0}
TRAINING, HELD_OUT = 400, 400
RIGHT, WRONG = 12, 8  # items of each label, by whether the model is right
UNDECIDED = 0.55
"""Below this confidence nobody could predict the model, and rounding might change its answer."""


def make() -> None:
    rng, size = np.random.default_rng(0), TRAINING + HELD_OUT
    income = rng.lognormal(10.85, 0.3, size).round(-3).astype(int)
    amount = rng.integers(6, 50, size) * 500
    savings = rng.gamma(1.5, 3000, size).round(-2).astype(int)
    years = rng.gamma(2, 2.5, size).round().astype(int)
    late = rng.poisson(1, size)
    housing = rng.choice(list(HOUSING), size)
    records = pd.DataFrame(
        {
            "Yearly income (USD)": income,
            "Loan amount (USD)": amount,
            "Savings (USD)": savings,
            "Years in current job": years,
            "Late payments last year": late,
            "Housing": housing,
        }
    )
    # Savings and the years in a job count for nothing, which is there to be found out.
    odds = 2.6 - 6.5 * amount / income - 0.8 * late + pd.Series(housing).map(HOUSING)
    truths = np.where(odds + rng.logistic(size=size) > 0, "repaid", "defaulted")

    (folder := SETS / "applications" / "stimuli").mkdir(parents=True, exist_ok=True)
    records.assign(truth=truths)[:TRAINING].to_csv(folder / TRAINING_FILE, index=False)
    model = fit_on(folder / TRAINING_FILE)
    items = records.add_prefix("feature:").assign(
        truth=truths,
        prediction=model.predict(records),
        confidence=model.predict_proba(records).max(axis=1).round(2),
    )[TRAINING:]
    items = items[items["confidence"] >= UNDECIDED]
    wanted = np.where(items["truth"] == items["prediction"], RIGHT, WRONG)
    items = items[items.groupby(["truth", "prediction"]).cumcount() < wanted]
    rows = enumerate(items.to_dict("records"), start=1)
    write("applications", [{"id": f"application{n:02}"} | row for n, row in rows])
