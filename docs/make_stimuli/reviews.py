"""Reviews of hotels and cafés, and a bag-of-words model of their sentiment."""

import random
import re
from dataclasses import dataclass

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from tables import Row, bar, read, write

LABELS = ("negative", "positive")
TRAINING = 6000
FAINT = 0.2  # log-odds: after the first four words, weaker ones are not marked


def compose(label: str, phrases: list[dict[str, str]], rng: random.Random) -> str:
    """A training review: five stock sentences, of which one or two go against its label."""
    place = rng.choice(["hotel", "cafe"])
    against = rng.sample("1234", rng.choice([1, 1, 2]))
    sentences = []
    for part in "12345":
        phrase = rng.choice([p for p in phrases if (p["place"], p["part"]) == (place, part)])
        side = LABELS[LABELS.index(label) ^ (part in against)]
        sentences.append(phrase["frame"].format(rng.choice(phrase[side].split("|"))))
    return " ".join(sentences)


@dataclass
class Model:
    texts: list[str]
    labels: list[str]

    def __post_init__(self) -> None:
        self.words = TfidfVectorizer(binary=True, use_idf=False, stop_words="english")
        self.vectors = self.words.fit_transform(self.texts)
        self.classifier = LogisticRegression(C=1).fit(self.vectors, self.labels)

    def item(self, name: str, text: str, truth: str) -> Row:
        chances = self.classifier.predict_proba(self.words.transform([text]))[0]
        return {
            "id": name,
            "text": text,
            "truth": truth,
            "prediction": LABELS[chances.argmax()],
            "confidence": round(chances.max(), 2),
        }

    def explain(self, name: str, text: str) -> list[Row]:
        vector = self.words.transform([text])
        side = 1 if self.classifier.decision_function(vector)[0] > 0 else -1
        scores = side * vector.toarray()[0] * self.classifier.coef_[0]  # in log-odds
        vocabulary = self.words.get_feature_names_out()
        top = [n for n in (-abs(scores)).argsort(kind="stable")[:7] if scores[n]]
        marked = {vocabulary[n]: scores[n] for n in top if n in top[:4] or abs(scores[n]) > FAINT}
        by_likeness = (-(self.vectors @ vector.T).toarray()[:, 0]).argsort(kind="stable")
        # Stock sentences repeat, so the second example shares none with the first.
        first = set(self.texts[by_likeness[0]].split(". "))
        other = next(n for n in by_likeness if not first & set(self.texts[n].split(". ")))
        nearest = [by_likeness[0], other]

        spans: list[Row] = [
            {"item": name, "method": "words", "kind": "highlights"}
            | {"start": word.start(), "end": word.end(), "score": round(marked[word[0]], 2)}
            for word in re.finditer(r"\w+", text.lower())
            if word[0] in marked
        ]
        examples: list[Row] = [
            {"item": name, "method": "nearest", "kind": "examples"}
            | {"text": self.texts[n], "label": self.labels[n]}
            for n in nearest
        ]
        bars = [bar(name, "word_weights", vocabulary[n], round(scores[n], 2)) for n in top[:5]]
        return spans + examples + bars


def train() -> Model:
    rng, phrases = random.Random(0), read("phrases.csv")
    labels = list(LABELS) * (TRAINING // 2)
    return Model([compose(label, phrases, rng) for label in labels], labels)


def make() -> None:
    model, reviews = train(), read("reviews.csv")
    write(
        "reviews",
        [
            model.item(r["id"], r["text"], r["truth"]) | {"meta:difficulty": r["difficulty"]}
            for r in reviews
        ],
        [row for r in reviews for row in model.explain(r["id"], r["text"])],
    )
