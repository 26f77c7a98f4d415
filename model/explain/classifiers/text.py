"""A Hugging Face classifier of texts. A text's parts are its words."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import regex
from icu4py import icu_version
from icu4py.breakers import WordBreaker
from transformers import AutoModelForSequenceClassification

from model.encoders.batches import Rows, batches_in_order, unpadded_batches
from model.encoders.pretrained import digest, load_tokenizer, loading, longest_input, token_ids
from model.explain.classifiers.base import Classifier, Floats, Kept, Reading
from model.explain.classifiers.transformer import Transformer
from protostudy.helpers.cli import warn

Span = tuple[int, int]
"""A start and an end."""

_REMEDY = (
    "The tables have texts, so give a trained text classifier: its name on the Hugging Face Hub, "
    "or a folder made by `save_pretrained` that has its tokenizer too."
)
_IN_A_WORD = regex.compile(r"[\p{L}\p{N}\p{So}\p{Emoji_Presentation}\ufe0f\u20e3]")
"""A letter, a digit or a part of an emoji."""


class TextClassifier(Classifier[str]):
    reads = "texts"

    def __init__(self, name: str) -> None:
        self._model = Transformer(name, AutoModelForSequenceClassification, _REMEDY)
        with loading(name, _REMEDY, "classifier"):
            self._tokenizer = load_tokenizer(name)
        self.name, self.labels = name, self._model.labels
        self._limit = longest_input(self._model.config, self._tokenizer)
        probe = self._encode(["Cased, or naïve?"])["input_ids"]
        vocabulary = sorted(self._tokenizer.get_vocab().items())
        reading = (self._limit, self._tokenizer.truncation_side, icu_version, probe, vocabulary)
        self.fingerprint = digest(self._model.fingerprint, str(reading))

    def batches(self, inputs: Sequence[str]) -> list[Rows]:
        lengths = self._lengths(inputs)
        if cut := (lengths > self._limit).sum():
            end = "last" if self._tokenizer.truncation_side == "left" else "first"
            warn(f"The classifier reads only the {end} {self._limit} tokens of {cut:,} texts.")
        return self._batches(lengths)

    def read(self, inputs: Sequence[str]) -> Reading:
        return self._model.read(self._encode(inputs, return_tensors="pt"), with_states=True)

    def words(self, text: str) -> list[Span]:
        """The words that the model reads, if it cuts the text short."""
        offsets = self._encode([text], return_offsets_mapping=True).get("offset_mapping")
        tokens = [(start, end) for start, end in (offsets or [[]])[0] if start < end]
        first, last = (tokens[0][0], tokens[-1][1]) if tokens else (0, len(text))
        return [(start, end) for start, end in _words(text) if start < last and end > first]

    def count_parts(self, one: str) -> int:
        return len(self.words(one))

    def logits_with(self, one: str, kept: Kept, *, exact: bool = False) -> Floats:
        words = self.words(one)
        # Deleting words must not let in those that were out of the model's reach.
        unread = set(_words(one)) - set(words) if words else set()
        first = max((end for _, end in unread if end <= words[0][0]), default=0)
        last = min((start for start, _ in unread if start >= words[-1][1]), default=len(one))
        spans = np.array(words, int).reshape(-1, 2) - first
        texts = [_without(one[first:last], spans[~own].tolist()) for own in kept]
        logits = np.empty((len(texts), len(self.labels)), np.float32)
        for rows in self._batches(self._lengths(texts)):
            batch = self._encode([texts[row] for row in rows], return_tensors="pt")
            logits[rows] = self._model.logits(batch, exact)
        return logits

    def _batches(self, lengths: Rows) -> list[Rows]:
        """No text is padded, since on either side that changes the answers of some families."""
        if self._model.config.pad_token_id is None:  # GPT-2 then refuses any larger batch.
            return batches_in_order(len(lengths), 1)
        return unpadded_batches(lengths)

    def _lengths(self, texts: Sequence[str]) -> Rows:
        """One over the limit for a text that is cut."""
        return np.array(list(map(len, token_ids(self._tokenizer, texts, self._limit + 1))))

    def _encode(self, texts: Sequence[str], **options: object) -> Any:
        return self._tokenizer(list(texts), truncation=True, max_length=self._limit, **options)


def _words(text: str) -> list[Span]:
    """ICU has dictionaries for the scripts that put no space between words."""
    # Its own offsets count an emoji twice, as UTF-16 does.
    edges = accumulate(map(len, WordBreaker(text, "und")), initial=0)
    return [(start, end) for start, end in pairwise(edges) if _IN_A_WORD.search(text, start, end)]


def _without(text: str, spans: Sequence[Span]) -> str:
    for start, end in reversed(spans):
        text = text[:start].removesuffix(" ") + text[end:]
    # A tokenizer that adds no tokens of its own cannot take an empty text.
    return text.strip() or "."
