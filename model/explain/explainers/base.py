"""The interface of every explainer, and its two usual forms: examples and attributions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue
from sklearn.utils import gen_batches

from model.encoders.pretrained import digest
from model.explain.cases import Case
from model.explain.classifiers.base import Classifier, Floats, Medium
from model.explain.job import Job
from model.explain.passes import cached
from model.explain.whitening import whitened
from model.helpers.progress import tracked
from protostudy import __version__
from protostudy.bundle import Method, Pick, Picks
from protostudy.helpers.variants import Variant

Row = dict[str, JsonValue]
Scorer = Callable[[slice], NDArray[np.floating]]
"""For these items × the training set, how good an example each is. −inf rules one out."""

_REVISION = "3"
"""Raise this when the way to compute attributions changes, so that cached ones are redone."""
_SCORES_AT_ONCE = 2**23
_CANDIDATES_AN_EXAMPLE = 20
_DAMPING = 10
"""With less, neighbours agree less with the prediction. With more, `unlike` repeats itself."""


@dataclass(frozen=True)
class Explainer(Variant, ABC):
    description: ClassVar[str]
    """A noun phrase, for a study's methods text."""
    reads: ClassVar[Medium | None] = None
    """What the classifier must read, if that matters."""
    by_default: ClassVar[bool] = True
    """Whether it runs when no method is named."""
    placebo_for: ClassVar[str | None] = None
    """The explainer that this one imitates. A bundle has both or neither."""

    job: Job

    @classmethod
    def refusal(cls, classifier: Classifier[Any]) -> str | None:
        """Why it cannot explain this classifier."""
        if cls.reads in (None, classifier.reads):
            return None
        return f"It is for {cls.reads}, and the classifier reads {classifier.reads}."

    @abstractmethod
    def explain(self) -> Method:
        """Its picks name training cases by their ids."""


class ByExamples(Explainer):
    """Shows every item the training examples that score highest for it."""

    shows_overlaps: ClassVar[bool] = False
    """Whether a text may be shown beside a part of itself. SST-2 has every phrase of a sentence."""

    def explain(self) -> Method:
        job, score = self.job, self.scorer()
        picks: list[Picks] = []
        blocks = list(gen_batches(len(job.items), max(1, _SCORES_AT_ONCE // len(job.train))))
        for block in tracked(blocks, f"Choosing examples: {self.name}"):
            picks += map(self._best, score(block)[:, job.showable])
        return Method(items={i.id: own for i, own in zip(job.items, picks, strict=True) if own})

    def scorer(self) -> Scorer:
        """By default, the cosine in the classifier's representation."""
        items, train = self.unit_vectors()
        return lambda block: items[block] @ train.T

    def unit_vectors(self) -> tuple[Floats, Floats]:
        """The representation of the items and of the training set, centred and partly whitened."""
        items, train = self.job.of_items.representation, self.job.of_train.representation
        centre = train.mean(0, np.float64).astype(np.float32)
        return whitened(items, train, damping=_DAMPING, centre=centre)

    def _best(self, scores: NDArray[np.floating]) -> Picks:
        job, chosen = self.job, dict[int, Case]()
        count = min(_CANDIDATES_AN_EXAMPLE * job.options.examples, len(scores))
        for n in sorted(np.argpartition(scores, -count)[-count:], key=lambda n: -scores[n]):
            if len(chosen) == job.options.examples or scores[n] == -np.inf:
                break
            case = job.train[job.showable[n]]
            if self.shows_overlaps or not any(map(case.overlaps, chosen.values())):
                chosen[n] = case
        return tuple(Pick(example=c.id, score=significant(scores[n])) for n, c in chosen.items())


class ByGradients(ByExamples):
    """Compares the last layer's gradients. Each is the outer product of the error at the logits and
    the layer's input, so none has to be formed."""

    @classmethod
    def refusal(cls, classifier: Classifier[Any]) -> str | None:
        if classifier.ends_in_linear_layer:
            return None
        return f"It needs the gradients of a last linear layer, and {classifier.name} has none."


class Attribution(Explainer):
    """Scores the parts of each item in the pool. Above 0, a part speaks for the prediction."""

    kind: ClassVar[str]
    """The kind of advice that shows it."""

    @abstractmethod
    def attribute(self, item: int) -> Floats:
        """A score for each part. This is the costly step, and is cached."""

    @abstractmethod
    def rows(self, item: int, scores: Floats) -> list[Row]:
        """The scores, in the columns of that kind of advice."""

    @abstractmethod
    def marked(self, scores: Floats) -> NDArray[np.bool_]:
        """The parts that a participant would take to be behind the prediction."""

    def scores(self, item: int) -> Floats:
        """A placebo moves the real scores to parts that are drawn at random."""
        real, rng = self.real_scores(item), self.job.rng(self.name, self.job.items[item].key)
        return rng.permutation(real) if self.placebo_for else real

    def real_scores(self, item: int) -> Floats:
        job, name = self.job, self.placebo_for or self.name
        key = digest(name, _REVISION, __version__, job.classifier.fingerprint, job.items[item].key)
        file = job.cache / f"{key}-{job.options.seed}"
        return cached(file, lambda: {"scores": self.attribute(item)})["scores"]

    def explain(self) -> Method:
        rows = {
            self.job.items[item].id: tuple(self.rows(item, self.scores(item)))
            for item in tracked(self.job.pool, f"Explaining the pool: {self.name}")
        }
        return Method(kind=self.kind, rows={key: own for key, own in rows.items() if own})


def significant(score: float) -> float:
    return float(f"{score:.4g}")


def strongest(scores: Floats, count: int) -> NDArray[np.bool_]:
    """Which are the `count` highest, of those above 0."""
    ranks = np.argsort(np.argsort(-scores, kind="stable"))
    return (ranks < count) & (scores > 0)
