"""A text in which each word is a tick box. The browser only ever sends the words' numbers."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from protostudy.helpers.formats import Part
from protostudy.helpers.markdown import Html
from protostudy.helpers.marking import Markable, Offsets
from protostudy.helpers.text import RIGHT_TO_LEFT, fill
from protostudy.trial import Essential, TrialWords
from protostudy.trial.fields import Content, Field, Form, Option

_NOTHING = "none"
_LINK = re.compile(r"<a [^>]*>")
_AROUND = re.compile(r"^\W+|[^\w\u0300-\u1fff]+$")
"""The punctuation around a word, and not the vowel signs at its end."""
_FIRST_WORDS = 8


class SpansWords(TrialWords):
    spans_how: str = "Choose a word to mark or unmark it."
    """Above a text whose words are marked, with those of the next three that suit the device."""
    spans_mouse: str = "Drag to mark several."
    spans_touch: str = "Slide sideways from it to mark several."
    spans_keys: str = "Or use the arrow keys and Space, and hold Shift for several."
    spans_count: Essential = "Words marked: {{ count }}"
    spans_none: str = "Nothing to mark"
    """The box under that text. It also stands for no words in feedback."""
    spans_needed: Essential = "Please either mark some words or choose “{{ option }}”."
    spans_limit: Essential = "Please mark no more words than {{ limit }}."
    spans_quoted: Essential = "“{{ phrase }}”"
    """Each run of marked words, in feedback."""
    feedback_spans: str = "Your answer: {{ given }}. Expected: {{ answer }}."
    """The feedback on marked words."""
    check_spans: Essential = (
        "This is an attention check. Please mark only “{{ word }}”, near the start of the text."
    )
    """The attention check of a task whose answer is marked words."""


@dataclass(frozen=True, kw_only=True)
class MarksField(Field):
    """Its own name takes "none", or all the numbers at once. `NAME.N` ticks the word N."""

    template = "answers/spans.html"

    text: Markable
    words: SpansWords
    most: int | None = None
    premarked: Offsets | None = None
    """The answer that the page starts with."""
    reference: frozenset[int] | None = None
    """For simulated opinions alone."""
    expects: str | None = None
    """The word that an attention check asks for."""

    @property
    def controls(self) -> Sequence[str]:
        return [self.name, *map(self._control, range(len(self.text.words)))]

    def read_form(self, form: Form, words: Any, language: str) -> Content:
        ticked = [str(n) for n in range(len(self.text.words)) if form.get(self._control(n))]
        return self.read(" ".join([form.get(self.name, ""), *ticked]), words, language)

    def read(self, sent: str, words: Any, language: str) -> Content:
        given, known = set(sent.split()), set(map(str, range(len(self.text.words))))
        if given != {_NOTHING} and not (given and given <= known):
            raise ValueError(fill(self.words.spans_needed, option=self.words.spans_none))
        marked = set(map(int, given - {_NOTHING}))
        if self.expects is not None:
            return {self.key: {self._bare(n).lower() for n in marked} == {self.expects.lower()}}
        if self.most and len(marked) > self.most:
            raise ValueError(fill(self.words.spans_limit, limit=self.most))
        return {self.key: self.text.offsets(marked)}

    def marked_before(self) -> Form:
        """The form as the page starts with it."""
        if self.premarked is None:
            return {}
        ticked = {self._control(n): "1" for n in self.text.touched(self.premarked)}
        return ticked or {self.name: _NOTHING}

    def wrap(self, form: Form) -> Callable[..., Html]:
        """What draws the text, given any highlights. A click on a link only marks a word."""

        def tick_box(number: int, part: Part) -> Markup:
            if not part.first:
                return Markup('<span data-word="{}">{}</span>').format(number, part.html)
            name, shown = self._control(number), self.text.words[number].shown
            more = Markup(" checked" if form.get(name) else "")
            if not part.last or "<" in part.html:
                more += Markup(' aria-label="{}"').format(shown)
            label = '<label data-word="{}"><input type="checkbox" name="{}"{}>{}</label>'
            return Markup(label).format(number, name, more, part.html)

        return lambda spans=(): Html(_LINK.sub("<a>", str(self.text.html(tick_box, spans))))

    def sends(self, numbers: Collection[int]) -> str:
        """The value that marks these words, or as many as are allowed."""
        return " ".join(map(str, list(numbers)[: self.most])) or _NOTHING

    def word_to_ask(self, asked: int) -> str:
        """One of the first few, counting round, and by preference one that has letters."""
        first = list(map(self._bare, range(min(len(self.text.words), _FIRST_WORDS))))
        plain = [word for word in first if word.isalpha()] or first
        return plain[asked % len(plain)]

    def simulate(self, rng: np.random.Generator, *, passes: bool) -> str:
        asked = (n for n in range(len(self.text.words)) if self._bare(n) == self.expects)
        return str(next(asked, 0)) if passes else _NOTHING

    def chosen(self, content: Content) -> Option | None:
        if (given := content.get(self.key)) is None:
            return None
        if self.expects is not None:
            return Option("", {self.key: given}, given)
        return Option(quoted(self.text, self.text.touched(given), self.words), {self.key: given})

    def some_answer(self, truth: str) -> Content:
        return {self.key: self.text.offsets([0])}

    def _control(self, number: int) -> str:
        return f"{self.name}.{number}"

    def _bare(self, number: int) -> str:
        shown = self.text.words[number].shown
        return _AROUND.sub("", shown) or shown


def quoted(text: Markable, numbers: Collection[int], words: SpansWords) -> str:
    """Marked words for a sentence. Each run keeps its own direction."""
    phrases = text.phrases(numbers)
    if re.search(RIGHT_TO_LEFT, "".join([*phrases, words.feedback_spans])):
        phrases = [f"\u2068{phrase}\u2069" for phrase in phrases]
    return " ".join(fill(words.spans_quoted, phrase=each) for each in phrases) or words.spans_none
