"""A Hugging Face classifier of texts. A text's parts are its words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import regex
from sklearn.utils import gen_batches
from transformers import AutoModelForSequenceClassification

from model.classifiers.base import Classifier, Floats, Kept, Reading
from model.classifiers.transformer import Transformer
from model.encoders.batches import Rows, batches_by_length, batches_in_order
from model.encoders.pretrained import digest, load_tokenizer, loading, longest_input
from protostudy.helpers.cli import warn

_REMEDY = (
    "The tables have texts, so give a trained text classifier: its name on the Hugging Face Hub, "
    "or a folder made by `save_pretrained` that has its tokenizer too."
)
# Unicode's word boundaries keep accents and apostrophes inside a word, and part Chinese characters.
_WORD = regex.compile(r"[\p{L}\p{N}\p{So}].*?\b", regex.WORD)


class TextClassifier(Classifier[str]):
    reads = "texts"

    def __init__(self, name: str) -> None:
        self._model = Transformer(name, AutoModelForSequenceClassification, _REMEDY)
        with loading(name, _REMEDY, "classifier"):
            self._tokenizer = load_tokenizer(name)
        self.name, self.labels = name, self._model.labels
        self._limit = longest_input(self._model.config, self._tokenizer)
        # Padding on the left would move a text's positions.
        self._tokenizer.padding_side = "right"
        self._pads = None not in (self._tokenizer.pad_token, self._model.config.pad_token_id)
        probe = self._encode(["Cased, or naïve?"])["input_ids"]
        vocabulary = sorted(self._tokenizer.get_vocab().items())
        self.fingerprint = digest(self._model.fingerprint, str((self._limit, probe, vocabulary)))

    def batches(self, inputs: Sequence[str]) -> list[Rows]:
        lengths = self._lengths(inputs)
        if cut := (lengths > self._limit).sum():
            warn(f"The classifier reads only the first {self._limit} tokens of {cut:,} texts.")
        return self._batches(lengths)

    def read(self, inputs: Sequence[str]) -> Reading:
        return self._model.read(self._tensors(inputs))

    def words(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each word that the model gets as far as."""
        offsets = self._encode([text], return_offsets_mapping=True).get("offset_mapping")
        reached = max(end for _, end in offsets[0]) if offsets else len(text)
        return [word.span() for word in _WORD.finditer(text) if word.start() < reached]

    def count_parts(self, one: str) -> int:
        return len(self.words(one))

    def logits_with(self, one: str, kept: Kept) -> Floats:
        words = self.words(one)
        # Deleting words must not let in those that were out of the model's reach.
        unread = _WORD.search(one, words[-1][1] if words else 0)
        text = one[: unread.start()] if unread else one
        texts = [
            _without(text, [w for w, k in zip(words, own, strict=True) if not k]) for own in kept
        ]
        logits = np.empty((len(texts), len(self.labels)), np.float32)
        for rows in self._batches(self._lengths(texts)):
            logits[rows] = self._model.rough_logits(self._tensors([texts[row] for row in rows]))
        return logits

    def _batches(self, lengths: Rows) -> list[Rows]:
        return batches_by_length(lengths) if self._pads else batches_in_order(len(lengths), 1)

    def _lengths(self, texts: Sequence[str]) -> Rows:
        """One over the limit for a text that is cut."""
        parts = (texts[part] for part in gen_batches(len(texts), 1000))
        encoded = (self._encode(part, max_length=self._limit + 1)["input_ids"] for part in parts)
        return np.array([len(ids) for part in encoded for ids in part])

    def _tensors(self, texts: Sequence[str]) -> Any:
        return self._encode(texts, padding=self._pads, return_tensors="pt")

    def _encode(self, texts: Sequence[str], **options: object) -> Any:
        options = {"truncation": True, "max_length": self._limit} | options
        return self._tokenizer(list(texts), **options)


def _without(text: str, spans: Sequence[tuple[int, int]]) -> str:
    for start, end in reversed(spans):
        text = text[:start].removesuffix(" ") + text[end:]
    # A tokenizer that adds no tokens of its own cannot take an empty text.
    return text.strip() or "."
