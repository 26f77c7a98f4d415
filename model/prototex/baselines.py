"""What ProtoTEx is compared with: chance, nearest neighbours, and a black box."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from torch import Tensor, nn

from model.encoders.text import Encoder
from model.prototex.cache import States
from model.prototex.inputs import TrainingData
from model.prototex.networks import BlackBox
from model.prototex.training import Trainer, train
from model.scores import macro_f1
from model.settings import Recipe
from protostudy.formats.evaluation import ModelResult

_NEIGHBOUR_COUNTS = (1, 3, 5, 9, 15, 25, 49)


def guess(classes: Sequence[str], count: int, seed: int) -> ModelResult:
    return ModelResult(predictions=tuple(Random(seed).choices(classes, k=count)))


def black_box(data: TrainingData, test: Sequence[str], recipe: Recipe, cache: Path) -> ModelResult:
    """The same encoder, layers, batches and schedule as ProtoTEx, without prototypes."""
    encoder = Encoder.pretrained(recipe)
    torch.manual_seed(recipe.seed)
    network = BlackBox(encoder, len(data.classes))
    training, dev = data.cached(encoder, cache)
    curve = train(Trainer(network, recipe, training), dev, cache, "Black box")
    logits = network.apply_to(States(encoder, test, cache).fill(), network.logits)
    return ModelResult(predictions=tuple(data.classes[n] for n in logits.argmax(1)), curve=curve)


class Neighbours:
    """Search among the training texts, by the cosine of their standardised frozen states."""

    def __init__(self, data: TrainingData, encoder: Encoder, cache: Path) -> None:
        self._data, self._encoder, self._cache = data, encoder, cache
        self._train, self._dev = data.cached(encoder, cache)
        means = self._train.states.means()
        self._centre, self._spread = means.mean(0), means.std(0) + 1e-6
        self._vectors = self._unit(means)

    def examples(self, texts: Sequence[str], count: int) -> tuple[Tensor, Tensor]:
        """The similarities and rows of each text's nearest showable training texts."""
        among = torch.as_tensor(self._train.showable)
        similarities, found = self._search(self._states(texts), self._vectors[among], count)
        return similarities, among[found]

    def classify(self, texts: Sequence[str], prior_weight: float) -> ModelResult:
        """kNN, with k chosen on dev. Votes lean to common classes as far as ProtoTEx does."""
        targets = torch.as_tensor(self._train.targets)
        ballots = nn.functional.one_hot(targets) * targets.bincount() ** (prior_weight - 1.0)
        most = min(max(_NEIGHBOUR_COUNTS), len(targets))

        def winners(rows: Tensor, k: int) -> list[int]:
            return ballots[rows[:, :k]].sum(1).argmax(1).tolist()

        dev = self._search(self._dev.states, self._vectors, most)[1]
        truth = self._dev.targets.tolist()
        best = max(_NEIGHBOUR_COUNTS, key=lambda k: macro_f1(truth, winners(dev, k)))
        test = self._search(self._states(texts), self._vectors, most)[1]
        return ModelResult(predictions=tuple(self._data.classes[n] for n in winners(test, best)))

    def _states(self, texts: Sequence[str]) -> States:
        return States(self._encoder, texts, self._cache).fill()

    def _unit(self, means: Tensor) -> Tensor:
        means = means.sub_(self._centre).div_(self._spread)
        return nn.functional.normalize(means, out=means)

    def _search(self, texts: States, among: Tensor, count: int) -> tuple[Tensor, Tensor]:
        found = [
            (part @ among.T).topk(count) for part in torch.split(self._unit(texts.means()), 256)
        ]
        return torch.cat([part.values for part in found]), torch.cat(
            [part.indices for part in found]
        )
