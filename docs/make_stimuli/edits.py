"""Reviews with a few words changed, and the reviews' model's answer before and after."""

from reviews import train
from tables import Row, read, write


def make() -> None:
    model = train()
    reviews = {review["id"]: review for review in read("reviews.csv")}
    items: list[Row] = []
    explanations: list[Row] = []
    for edit in read("edits.csv"):
        name = edit["original"]
        text = reviews[name]["text"]
        if text.count(edit["old"]) != 1:
            raise ValueError(f"{edit['old']!r} must occur exactly once in review {name}")
        edited = text.replace(edit["old"], edit["new"])
        items.append(model.item(name, text, reviews[name]["truth"]))
        items.append(model.item(f"{name}-edited", edited, edit["truth"]) | {"original": name})
        explanations += model.explain(name, text)
    write("edits", items, explanations)
