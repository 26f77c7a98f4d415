"""The ProtoTEx that `build` trained."""

from collections.abc import Sequence
from hashlib import file_digest

from scipy.special import softmax

from model.predictor.base import Predictor, ranked, text_of
from model.prototex import ProtoTEx
from model.settings import ProtoTExSettings
from protostudy.bundle import Bundle, Item, require_same_build
from protostudy.endpoints.predictor import Grounds, Inputs, Prediction
from protostudy.folders import StudyFolder
from protostudy.formats.evaluation import EVALUATION_FILE, read_evaluation
from protostudy.helpers.schema import validate

_CLOSE_CALL = 0.05


class ProtoTExPredictor(Predictor):
    name = "ProtoTEx"

    def __init__(self, folder: StudyFolder, bundle: Bundle) -> None:
        remedy = f"Run `protostudy build {folder.name}` again."
        built = read_evaluation(folder).provenance
        require_same_build(bundle, built, folder.run / EVALUATION_FILE, remedy)
        self._weights = folder.run / "weights"
        self._model = ProtoTEx.load(self._weights)
        ranking = {"rank_by": built.settings.get("rank_by", "contribution")}
        self._rank_by = validate(ranking, ProtoTExSettings, folder.bundle).rank_by
        self._bundle, self._items = bundle, {item.text: item for item in bundle.items}

    def fingerprint(self, answers: Sequence[Prediction]) -> str:
        with (self._weights / "weights.safetensors").open("rb") as file:
            return file_digest(file, "sha256").hexdigest()

    def predict(self, inputs: Inputs) -> list[Prediction]:
        (why,) = self._model.explain([text := text_of(inputs)], rank_by=self._rank_by)
        best, *others = ranked(list(why.logits), softmax(list(why.logits.values())).tolist())
        item, close = self._items.get(text), (best.score or 0) - _CLOSE_CALL
        if item and any(o.label == item.prediction and (o.score or 0) > close for o in others):
            return [self._as_built(item)]
        examples = [Grounds(text=e.text, label=e.label, vote=e.vote) for e in why.examples]
        return [best.model_copy(update={"examples": examples}), *others]

    def _as_built(self, item: Item) -> Prediction:
        """The weights are the build's, but another device's rounding can tip a close call. An
        unchanged item must not then get another answer than the page gives it."""
        examples = [
            Grounds(text=example.text, label=example.label, vote=pick.vote)
            for pick in self._bundle.methods["prototex"].items[item.id]
            for example in [self._bundle.examples[pick.example]]
        ]
        return Prediction(label=str(item.prediction), examples=examples)
