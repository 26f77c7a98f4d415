"""Generated flats, and two linear models of their monthly rent."""

import numpy as np
from sklearn.linear_model import LinearRegression
from tables import Row, bar, write

FIELDS = {
    "Floor area": "{} m²",
    "Distance to the centre": "{} km",
    "Bedrooms": "{}",
    "Bathrooms": "{}",
    "Floor": "{}",
    "Age of the building": "{} years",
    "Walk to the station": "{} minutes",
    "Balconies": "{}",
}
MODELS = {"prediction": 8, "prediction:small": 2}  # each uses the first so many fields
TRAINING, ITEMS = 1000, 30


def make() -> None:
    rng, size = np.random.default_rng(0), TRAINING + ITEMS
    area = rng.integers(30, 121, size)
    records = np.column_stack(
        [
            area,
            rng.integers(1, 15, size),
            (area / 33 + rng.normal(0, 0.4, size)).round().clip(1, 4),
            1 + (area + rng.normal(0, 15, size) > 85),
            rng.integers(1, 10, size),
            rng.integers(2, 80, size),
            rng.integers(2, 25, size),
            rng.integers(0, 2, size),
        ]
    ).astype(int)
    rent = 1050 + records @ [11, -42, 60, 110, 12, -2.5, -9, 80]
    rent = (rent * rng.lognormal(0, 0.07, size)).round(-1)

    fields = {
        n: {name: FIELDS[name].format(v) for name, v in zip(FIELDS, records[n], strict=True)}
        for n in range(TRAINING, size)
    }
    items: dict[int, Row] = {
        n: {"id": f"flat{n - TRAINING + 1:02}"}
        | {f"feature:{name}": value for name, value in fields[n].items()}
        | {"truth": int(rent[n])}
        for n in fields
    }
    bars: list[Row] = []
    for column, count in MODELS.items():
        known = records[:TRAINING, :count]
        model = LinearRegression().fit(known, rent[:TRAINING])
        average = round(rent[:TRAINING].mean(), -1)
        for n, item in items.items():
            # Rounded before they are summed, so that the bars add up to the prediction.
            scores = ((records[n, :count] - known.mean(axis=0)) * model.coef_).round(-1)
            item[column] = int(average + scores.sum())
            bars += [
                bar(str(item["id"]), f"weights{count}", f"{name}: {value}", int(score))
                for (name, value), score in zip(fields[n].items(), scores, strict=False)
            ]
    print(f"flats: the average rent, which poursabzi2021's instructions give, is {average:,.0f}")
    write("flats", list(items.values()), bars)
