"""Where a text's words are, whatever its script or format."""

import re
from html import unescape
from random import Random

import pytest
from markupsafe import Markup

from protostudy.helpers.formats import Wrapped, formatted
from protostudy.helpers.marking import Markable, Marking
from protostudy.scorers import SCORERS

WORDS = [
    *("👨\u200d👩\u200d👧", "👍🏽", "🇪🇬", "1\ufe0f\u20e3", "\U0001d54f", "cafe\u0301,", "a<b&c"),
    *("مَرْحَبًا", "نمی\u200cبینم", "שָׁלוֹם", "١٢٣", "iPhone15", "हिन्दी", "好", "か\u3099", "ดี"),
]
GAPS = [" ", " ", " ", "\n", "\n\n", "\u00a0", " \u200f ", "\u3000"]


def shown(html):
    return unescape(re.sub(r"<[^>]*>", "", str(html)))


@pytest.mark.parametrize("format", ["text", "basic", "markdown"])
def test_any_words_give_the_offsets_at_which_they_were_written_and_come_back_from_them(format):
    for rng in map(Random, range(150)):
        text, places, words = "", [], rng.choices(WORDS, k=rng.randint(1, 12))
        for word in words:
            sign = rng.choice(["", "", "**", "`"]) * (format != "text" and word.isalnum())
            places.append((start := len(text + sign), start + len(word)))
            text += f"{sign}{word}{sign}{rng.choice(GAPS)}"
        markable = Markable(text, format, {})
        assert markable.words == tuple((*at, word) for at, word in zip(places, words, strict=True))
        marked = {number for number in range(len(words)) if rng.random() < 0.5}
        firsts = [places[n][0] for n in sorted(marked) if n - 1 not in marked]
        lasts = [places[n][1] for n in sorted(marked) if n + 1 not in marked]
        assert markable.offsets(marked) == list(map(list, zip(firsts, lasts, strict=True)))
        assert markable.touched(markable.offsets(marked)) == marked
        inner = Wrapped(*sorted(rng.choices(range(len(text)), k=2)), lambda part: part.html)
        html = markable.html(lambda _, part: Markup("<q>{}</q>").format(part.html), [inner])
        assert shown(html) == shown(formatted(text, format))


def test_a_highlight_that_crosses_words_is_cut_inside_them():
    inner = Wrapped(1, 4, lambda part: Markup("({}){}").format(part.html, "!" * part.last))
    html = Markable("ab cd", "text", {}).html(
        lambda n, part: Markup("{}[{}]").format(n if part.first else "", part.html), [inner]
    )
    assert html == "0[a][(b)]( )1[(c)!][d]"


def test_marked_markdown_is_quoted_as_it_is_shown():
    text = Markable("A **bo**ld [link](https://a.invalid), $x^2$ and\n\n- 好看", "markdown", {})
    assert text.phrases({1, 2, 3, 5, 6}) == ["bold link, $x^2$", "好看"]
    assert text.find("bold link") == {1, 2}


@pytest.mark.parametrize(
    ("phrases", "numbers"),
    [("art", {3}), (" the  start|café ", {0, 1, 4}), ("好看", {6, 7}), ("|", set())],
)
def test_a_phrase_is_found_as_whole_words_whatever_its_spacing_or_unicode_form(phrases, numbers):
    assert Markable("the\nstart of art, cafe\u0301 很好看", "text", {}).find(phrases) == numbers


@pytest.mark.parametrize(
    ("marked", "reference", "scores"),
    [
        ({0, 1}, {1, 2, 3}, (0.4, 0.5, 0.333333)),
        (set(), set(), (1, None, None)),
        (set(), {1}, (0, None, 0)),
        ({1}, set(), (0, 0, None)),
    ],
)
def test_overlap_is_the_f1_score_of_the_words(marked, reference, scores):
    text = Markable("a b c d e", "text", {})
    row = SCORERS["overlap"].export(text.offsets(marked), Marking(text, frozenset(reference), ""))
    assert (row["overlap"], row["precision"], row["recall"]) == scores
    assert row["marked"] == len(marked) / 5
