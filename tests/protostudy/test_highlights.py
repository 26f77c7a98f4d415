import csv

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from model.importing.build import import_tables
from protostudy.advice.highlights import Highlights, HighlightsKeys
from protostudy.bundle import Method
from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from protostudy.trial import Trial, TrialWords
from tests.studies import DECISION, make_study, text_bundle
from tests.support import THOROUGH


@pytest.fixture
def pieces(tmp_path):
    def import_and_show(text, spans):
        tables = {
            "items.csv": [("id", "text", "truth", "prediction"), ("i", text, "a", "b")],
            "spans.csv": [
                ("item", "method", "kind", "start", "end", "score"),
                *(("i", "own", "highlights", *span) for span in spans),
            ],
        }
        for name, rows in tables.items():
            with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
        bundle = import_tables(StudyFolder(tmp_path), *(tmp_path / name for name in tables))
        shown = Highlights("own", bundle, HighlightsKeys()).show(
            Trial(bundle.items[0], bundle, TrialWords())
        )
        assert shown.marked(lambda _, part: part.html).unescape() == bundle.items[0].text
        return [(shown.said.text[m.start : m.end], m.side, m.strength) for m in shown.marks]

    return import_and_show


def test_sign_and_strength_follow_the_item_s_largest_score(pieces):
    spans = [(6, 7, -6), (0, 1, 1), (2, 3, 3), (4, 5, 0)]
    assert pieces("a b c d", spans) == [("a", "for", 1), ("b", "for", 2), ("d", "against", 3)]
    assert pieces("a b", [(0, 1, 0)]) == []


AROUND = st.lists(st.sampled_from([" ", "\r\n", "\n", "\t", "😀", "é", "e\u0301", "語", ",", '"']))


@settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40 if THOROUGH else 8
)
@given(AROUND.map("".join), AROUND.map("".join))
def test_a_span_counts_the_code_points_of_the_cell_as_written(pieces, before, after):
    span = (len(before), len(before) + 4, 1)
    assert pieces(f"{before}word{after}", [span]) == [("word", "for", 3)]


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([(1, 11, 1)], "line 2: The span ends at 11, and the text has 10 characters."),
        ([(3, 3, 1)], "line 2: The span from 3 to 3 is empty."),
        ([(0, 1, 1)], "line 2: The span covers only the space around the text."),
        ([(-1, 3, 1)], "line 2: Column 'start'"),
        ([(1.5, 3, 1)], "line 2: Column 'start'"),
        ([(1, 3, "")], "line 2: The score is empty"),
        ([(1, 4, 1), (3, 6, 1)], "line 3: The span 'o w' overlaps 'two'."),
    ],
)
def test_a_span_that_cannot_be_shown_is_refused(pieces, spans, message):
    with pytest.raises(UserError) as refusal:
        pieces(" two words", spans)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"start": 0, "end": 99, "score": 1}, "The span ends at 99"),
        ({"start": 0}, "the columns of"),
    ],
)
def test_so_is_one_in_a_bundle_written_from_python(row, message):
    methods = {"nearest": Method(kind="highlights", rows={"item0": [row]})}
    with pytest.raises(UserError, match=f"Item 'item0': .*{message}"):
        make_study(bundle=text_bundle().model_copy(update={"methods": methods}), tasks=[DECISION])
