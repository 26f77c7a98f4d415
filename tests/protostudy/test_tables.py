import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from protostudy.errors import UserError
from protostudy.helpers.tables import (
    read_as_written,
    read_numbers,
    read_table,
    read_written_table,
    write_table,
)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n007,"a, b"\nNA,é\n',
        '\ufeffID ,Text\r\n007,"a, b"\r\nNA,é\r\n',
        "id;text\r007;a, b\rNA;é",
        "text\tid\tremark\na, b\t007\tx\n\t\t\né\tNA\n",
        'My table,\n\nid,text,\n007, "a, b",\n  \nNA,é,\n,,\n',
        "sep=;\nid;text\n007;a, b\nNA;é\nTotal;\n",
        '```csv\nid,text\n007,"a, b"\nNA,é\n```\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, content):
    table = read_table(saved(content), ["id", "text"])
    assert table[["id", "text"]].to_numpy().tolist() == [["007", "a, b"], ["NA", "é"]]


def test_rows_are_indexed_by_the_line_they_start_on(saved):
    table = read_table(saved('Title\nid,text\n1,"two\nlines"\n\n2,x\n'), ["id", "text"])
    assert table["text"].to_dict() == {3: "two\nlines", 6: "x"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,words\n1,a\n", "line 1: There is no column named 'text'"),
        ("id,text,Text\n1,a,b\n", "Two columns are named"),
        ("id,text\n1,a,b\n", "line 2: The row has 3 cells"),
        ('id,text\n1,"a\n2,b\n3,c\n', "line 2: The row cannot be read"),
        (b"id,text\n1,\xe9\n", "line 2: The file is not UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(saved, content, message):
    with pytest.raises(UserError, match=message):
        read_table(saved(content), ["id", "text"])


def test_an_alias_wins_over_the_column_of_that_name(saved):
    table = read_table(saved("id,worker\n1,w\n"), ["id"], aliases={"id": ["Worker"]})
    assert table["id"].tolist() == ["w"]


def test_numbers_take_a_decimal_comma_unless_it_may_group_thousands(saved):
    path = saved("id;n\na;1,5\nb;2e1\nc;\nd;0,125\n")
    numbers = read_numbers(read_table(path, ["id", "n"]), "n", path)
    assert numbers.dropna().tolist() == [1.5, 20, 0.125]
    for cell in ("1,234", "1e999", "3 kg"):
        path = saved(f"id;n\na;{cell}\n")
        with pytest.raises(UserError, match=f"line 2: '{cell}'"):
            read_numbers(read_table(path, ["id", "n"]), "n", path)


@given(st.lists(st.text("'=+-@1a,\"\n ").map(str.strip), min_size=1, max_size=6))
def test_written_text_is_no_formula_and_reads_back_whole(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("tables") / "table.csv"
    write_table(path, pd.DataFrame({"id": "x", "text": texts}))
    assert read_written_table(path, ["id", "text"])["text"].tolist() == texts
    for cell in read_table(path, ["id", "text"])["text"]:
        assert not cell.startswith(("=", "@", "+", "-")) or cell[1:].isdigit()


@pytest.mark.parametrize(
    ("content", "written"),
    [
        ("id,text\n1,  two spaces \n", "  two spaces "),
        ('id,note,text\n1, "a\nb",last \n', "last "),
        ("id,text\n1\n", ""),
        ('id,text\n1, "quoted, after a space"\n', "quoted, after a space"),
        ('Title\r\nID;Text\r\n\r\n1;" a\r\nb"\r\n', " a\r\nb"),
        ("id\ttext\r1\t tab\r", " tab"),
    ],
)
def test_a_cell_can_be_had_as_it_was_written(saved, content, written):
    path = saved(content)
    (line,) = read_table(path, ["id"]).index
    assert read_as_written(path, ["id"], "text") == {line: written}


def test_where_a_padded_cell_starts_is_not_guessed(saved):
    with pytest.raises(UserError, match="line 1: Spaces follow the separators"):
        read_as_written(saved("id, text\n1, padded\n"), ["id"], "text")


def test_a_typographic_minus_is_a_minus(saved):
    path = saved("score\n−0.3\n")
    assert read_numbers(read_table(path, ["score"]), "score", path).tolist() == [-0.3]
