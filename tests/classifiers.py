"""Small trained classifiers of texts, pictures and records, with their tables.

Each has a known cue: a word for weather, a red square, or the field `income`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.texts import make_classifier, toy_corpus, write_rows

SIDE, SQUARE = 32, 8


@dataclass(frozen=True)
class Subject:
    classifier: Any
    train: Any
    items: Any


def with_mistakes(labels):
    """Every fifth has the label of the one before, so that a good classifier is wrong there."""
    return [labels[n - 1] if n % 5 == 4 else label for n, label in enumerate(labels)]


def of_texts(folder, labels=("weather", "other")):
    def table(name, count, seed):
        texts, truths = toy_corpus(count, labels, seed)
        rows = zip(texts, with_mistakes(truths), strict=True)
        return write_rows(folder / name, ["text", "label"], rows)

    classifier = make_classifier(folder / "classifier", labels)
    return Subject(classifier, table("train.csv", 120, 0), table("items.csv", 40, 1))


def save_processor(folder):
    from transformers import ViTImageProcessorPil

    processor = ViTImageProcessorPil(size={"height": SIDE, "width": SIDE})
    processor.save_pretrained(folder)
    return processor


def square_picture(number):
    """Noise with a square, which is red if `number` is even and else blue, and its corner."""
    rng = np.random.default_rng(number)
    pixels = rng.integers(100, 150, (SIDE, SIDE, 3), dtype=np.uint8)
    top, left = rng.integers(SIDE - SQUARE, size=2)
    pixels[top : top + SQUARE, left : left + SQUARE] = (0, 0, 255) if number % 2 else (255, 0, 0)
    return Image.fromarray(pixels), (top, left)


def of_pictures(folder):
    import torch
    from transformers import ResNetConfig, ResNetForImageClassification

    pictures, labels = [square_picture(n)[0] for n in range(100)], ["red", "blue"] * 50
    for number, picture in enumerate(pictures):
        picture.save(folder / f"{number}.png")
    torch.manual_seed(0)
    shape = {"embedding_size": 8, "hidden_sizes": [8], "depths": [1], "layer_type": "basic"}
    model = ResNetForImageClassification(ResNetConfig(id2label={0: "red", 1: "blue"}, **shape))
    batch = save_processor(folder / "classifier")(pictures[:60], return_tensors="pt")
    optimiser = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(40):
        optimiser.zero_grad()
        model(**batch, labels=torch.arange(60) % 2).loss.backward()
        optimiser.step()
    model.save_pretrained(folder / "classifier")
    rows = [(n, f"{n}.png", label) for n, label in enumerate(with_mistakes(labels))]
    train = write_rows(folder / "train.csv", ["id", "image", "label"], rows[:60])
    items = write_rows(folder / "items.csv", ["id", "image", "label"], rows[60:])
    return Subject(str(folder / "classifier"), train, items)


def of_records(_=None, last_step=LogisticRegression):
    rng = np.random.default_rng(0)
    fields = {"age": rng.integers(18, 80, 240), "income": rng.normal(30, 9, 240).round(2)}
    table = pd.DataFrame(fields | {"town": rng.choice(["Ayr", "Łódź", "東京"], 240)})
    labels = np.where(table["income"] + rng.normal(0, 7, 240) > 30, "repays", "defaults")
    columns = make_column_transformer((OneHotEncoder(), ["town"]), remainder=StandardScaler())
    model = make_pipeline(columns, last_step(random_state=0)).fit(table[:180], labels[:180])
    return Subject(model, table.assign(label=labels)[:180], table.assign(label=labels)[180:])


SUBJECTS = {"texts": of_texts, "pictures": of_pictures, "records": of_records}
