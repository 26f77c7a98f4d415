import re
import subprocess
import sys
from random import Random

import pytest
from PIL import Image
from pydantic import Field

from model.importing.build import import_tables, random_method
from model.importing.options import ImportOptions
from protostudy.advice import METHOD_KINDS
from protostudy.advice.base import Advice
from protostudy.bundle import Method, read_bundle
from protostudy.design.sampling import draw_sample
from protostudy.design.settings import Design
from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from protostudy.helpers.schema import Immutable
from tests.support import command

ITEMS = """\
id,text,truth,prediction,tags
007,It purrs.,cat,cat,short; sound
NA,It barks.,dog,cat,
1.0,"It says ""woof"", twice.",dog,dog,
"""
EXPLANATIONS = """\
item,method,text,label,rank,score,note
007,own,It mews.,cat,10,0.9,
007,own,It hisses.,cat,2,0.1,Both are sounds
NA,own,It growls.,dog,,0.2,
NA,own,it PURRS,cat,,0.7,
NA,own,It howls.,dog,,,
1.0,own,It yaps.,dog,,,
1.0,own,It mews.,cat,,,
"""


@pytest.fixture
def tables(tmp_path):
    def write(items=ITEMS, explanations=EXPLANATIONS):
        (tmp_path / "tables").mkdir(exist_ok=True)
        files = tmp_path / "tables" / "items.csv", tmp_path / "tables" / "explanations.csv"
        for file, text in zip(files, (items, explanations), strict=True):
            file.write_text(text, "utf-8")
        return files

    return write


@pytest.fixture
def imported(tables, tmp_path):
    def read(items=ITEMS, explanations=EXPLANATIONS, positive=None, seed=0):
        options = ImportOptions(positive=positive, seed=seed)
        return import_tables(StudyFolder(tmp_path), *tables(items, explanations), options)

    return read


def shown(bundle, method):
    return {
        item: [bundle.examples[pick.example].text for pick in picks]
        for item, picks in bundle.methods[method].items.items()
    }


def test_rank_then_score_then_the_file_order_the_picks(imported):
    bundle = imported(positive="dog")
    assert shown(bundle, "own") == {
        "007": ["It hisses.", "It mews."],
        "NA": ["it PURRS", "It growls.", "It howls."],
        "1.0": ["It yaps.", "It mews."],
    }
    first = bundle.methods["own"].items["007"][0]
    assert (first.score, first.note) == (0.1, "Both are sounds")
    assert bundle.examples[first.example].label == "cat"
    assert (bundle.labels, bundle.positive) == (("cat", "dog"), "dog")
    assert [item.tags for item in bundle.items] == [("short", "sound"), (), ()]
    assert bundle.items[2].text == 'It says "woof", twice.'


def test_random_examples_match_in_number_and_are_never_the_item(imported, capsys):
    bundle = imported(seed=3)
    methods = {
        seed: random_method(bundle.items, bundle.examples, bundle.methods["own"], Random(seed))
        for seed in range(15)
    }
    draws = [shown(bundle.model_copy(update={"methods": methods}), seed) for seed in methods]
    assert "no method 'random', so one was drawn" in capsys.readouterr().out
    for draw in draws:
        assert [len(set(texts)) for texts in draw.values()] == [2, 3, 2]
    assert len({text for draw in draws for text in draw["007"]}) == 5
    assert not any("it PURRS" in draw["007"] for draw in draws)
    assert shown(bundle, "random") == draws[3]


def test_the_tables_own_random_method_is_kept(imported, capsys):
    bundle = imported(explanations=EXPLANATIONS + "NA,Random,It chirps.,bird,,,\n")
    assert shown(bundle, "random") == {"NA": ["It chirps."]}
    assert "'random' has no examples for 2 of the items" in capsys.readouterr().err


def test_files_as_a_spreadsheet_saves_them_give_the_same_bundle(imported):
    saved = EXPLANATIONS.replace(",", ";").replace("0.", "0,").replace("\n", "\r\n\r\n")
    saved = "\ufeffMy explanations\r\n" + saved.replace("item;method", "Item ;METHOD")
    assert imported(explanations=saved + "1.0;own;It yaps.;dog;;;") == imported()


@pytest.mark.parametrize("labels", [["0", "1"], ["None", "NA", "é"], ["a", "A"], list(range(30))])
def test_any_labels_give_a_study(imported, labels):
    rows = [(n, labels[n % len(labels)], labels[n // 7 % len(labels)]) for n in range(60)]
    bundle = imported(
        "id,text,truth,prediction\n" + "".join(f"{n},Item {n},{t},{p}\n" for n, t, p in rows),
        "item,method,text\n" + "".join(f"{n},own,Example {n}\n" for n in range(60)),
    )
    assert set(bundle.labels) == set(map(str, labels))
    assert len(labels) < 30 or bundle.labels[:3] == ("0", "1", "2")
    conditions = {"baseline": {}, "random": {"examples": "random"}, "x": {"examples": "own"}}
    task = {"name": "main", "question": "Which?", "conditions": conditions}
    design = Design(title="Own", per_condition=1, minutes=1, reward="1 USD", tasks=[task])
    assert sum(stratum.count for stratum in draw_sample(design, bundle).strata.values()) == 20


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("NA,It barks", "007,It barks", "items.csv, line 3: The id '007' is also on line 2"),
        ("NA,It barks.", "NA,", "items.csv, line 3: The row has no text and no image"),
        ("dog,cat,", "dog,,", "items.csv, line 3: The prediction is empty"),
        ("dog,cat,", "dog,Cat,", "line 3: The prediction 'Cat' looks like the label 'cat'"),
        ("dog,cat,", "unsure,cat,", "line 3: The label 'unsure' stands for"),
        ("dog", "cat", "Every truth and prediction is 'cat'"),
        ("id,text", "id,words", "no column named 'text' or 'image'"),
        ("007,own,It mews", "7,own,It mews", "explanations.csv, line 2: No item has the id '7'"),
        ("yaps.,dog", "yaps.,DOG", "explanations.csv, line 7: The label 'DOG' looks like"),
        ("cat,10", "cat,first", "line 2: 'first' in column 'rank' is not a plain number"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(imported, old, new, message):
    with pytest.raises(UserError, match=message):
        imported(ITEMS.replace(old, new), EXPLANATIONS.replace(old, new))


def test_a_label_that_became_a_float_is_refused(imported):
    with pytest.raises(UserError, match=r"prediction '1\.0' looks like the label '1'"):
        imported("id,text,truth,prediction\na,One,1,1.0\nb,Two,0,0\n")


@pytest.mark.parametrize("spelling", ["DOG", "dog.", "\uff44og"])
def test_truths_that_look_alike_stay_apart_with_a_warning(imported, capsys, spelling):
    assert spelling in imported(f"{ITEMS}x,It pants.,{spelling},dog,\n").labels
    assert f"The truth {spelling!r} on line 5 is kept apart from 'dog'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ((), "the first label, “cat”, counts as positive"),
        (("--positive", "dog"), "which “yes” means, is “dog”"),
    ],
)
def test_import_says_which_label_is_positive(tables, instance, options, said):
    (instance / "own").mkdir(parents=True)
    items, explanations = tables()
    assert said in command(
        "import", "own", "--items", items, "--explanations", explanations, *options
    )


def test_positive_must_be_one_of_two_labels(imported):
    with pytest.raises(UserError, match="Did you mean 'dog'"):
        imported(positive="Dog")
    with pytest.raises(UserError, match="is for two labels, and there are 3"):
        imported(ITEMS + "x,It chirps.,bird,bird,\n", positive="dog")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("gone.png", "There is no such file"),
        ("x" * 300, "There is no such file"),
        ("items.csv", "The picture is damaged"),
        ("../outside.png", "It lies outside the table's folder"),
        ("..\\outside.png", "It lies outside the table's folder"),
        ("{}/outside.png", "It lies outside the table's folder"),
        ("link.png", "It lies outside the table's folder"),
    ],
)
def test_a_bad_picture_is_refused_with_its_line(imported, tables, tmp_path, path, cause):
    Image.new("RGB", (4, 4)).save(tmp_path / "outside.png")
    tables()[0].with_name("link.png").symlink_to(tmp_path / "outside.png")
    with pytest.raises(UserError, match=f"items.csv, line 2: Image .*: {cause}"):
        imported(f"id,image,truth,prediction\na,{path.format(tmp_path)},cat,dog\n")


def test_the_command_imports_pictures_without_torch_or_model_toml(tables, instance):
    items, explanations = tables(
        "id,image,truth,prediction\na,pets\\red.png,cat,dog\n",
        "item,method,image\na,own,pets/blue.png\n",
    )
    items.with_name("pets").mkdir()
    for colour in ("red", "blue"):
        Image.new("RGB", (900, 450), colour).save(items.with_name("pets") / f"{colour}.png")
    items.with_name("CREDITS.csv").write_text("file,author\npets/red.png,Ann\npets/blue.png,Bo\n")
    (instance / "own").mkdir(parents=True)
    arguments = ["import", "own", "--items", items, "--explanations", explanations]
    program = (
        "import sys; from model.__main__ import app; app(standalone_mode=False)"
        "; assert not {'torch', 'transformers'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program, *arguments, "--positive", "cat"], check=True)
    folder = StudyFolder.existing("own")
    bundle = read_bundle(folder)
    assert bundle.positive == "cat"
    assert [stimulus.credit.author for stimulus in bundle.stimuli()] == ["Ann", "Bo"]
    with Image.open(folder.bundle / "images" / bundle.items[0].image) as picture:
        assert picture.size == (320, 160)

    items.with_name("pets").joinpath("blue.png").unlink()
    assert "explanations.csv, line 2" in command(*arguments, fails=True)
    assert read_bundle(folder) == bundle


class Figure(Immutable):
    image: str
    size: int = Field(ge=1)
    note: str | None = None


@pytest.fixture
def figures(monkeypatch, tables):
    """A kind of advice that the importer has never heard of, and a picture for it."""
    kind = type("Figures", (Advice,), {"row": Figure, "show": None, "describe": None})
    kind.name = "figure"
    monkeypatch.setitem(METHOD_KINDS, "figure", kind)
    Image.new("RGB", (20, 20)).save(tables()[0].with_name("map.png"))
    return "item,method,kind,text,image,size,note\n007,own,,It mews.,,,\n"


def test_a_kind_of_advice_brings_its_own_columns(imported, figures):
    bundle = imported(
        explanations=figures + "007,map,Figure,,map.png,3,Hi\n007,map,figure,,map.png,4.0,\n"
    )
    (name,) = bundle.image_names()
    rows = ({"image": name, "size": 3, "note": "Hi"}, {"image": name, "size": 4})
    assert bundle.methods["map"] == Method(kind="figure", rows={"007": rows})
    assert shown(bundle, "own") == {"007": ["It mews."]}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("007,map,figure,,map.png,,", "The size is empty, and every row of figure needs one."),
        ("007,map,figure,,map.png,0,", "Column 'size': Input should be greater than or equal to 1"),
        ("007,map,figure,,map.png,big,", "'big' in column 'size' is not a plain number."),
        ("007,map,figure,,lost.png,1,", "Image 'lost.png': There is no such file."),
        (
            "007,map,figrue,,,1,",
            "There is no advice of kind 'figrue'. Did you mean 'figure'?",
        ),
        ("007,own,figure,,map.png,1,", "The method 'own' has rows of two kinds."),
        ("008,map,figure,,map.png,1,", "No item has the id '008'."),
    ],
)
def test_a_faulty_row_of_advice_is_refused_with_its_line(imported, figures, row, message):
    with pytest.raises(UserError) as refusal:
        imported(explanations=f"{figures}{row}\n")
    assert f"line 3: {message}" in str(refusal.value)


def test_a_padded_table_of_items_serves_for_examples(imported):
    items = 'id, truth, prediction, note, text\nr1, a, b, "x\ny", Hello\n'
    assert imported(items, "item,method,text\nr1,own,Hi\n").items[0].text == "Hello"


def test_an_example_has_the_key_that_every_release_gives_it(imported):
    assert list(
        imported(explanations="item,method,text,label\n007,own,Es schnürt.,cat\n").examples
    ) == ["08e0f76db66d90e3"]


def test_highlights_count_from_the_text_of_a_padded_table(imported):
    items = "id, truth, prediction, text\nr1, a, b, Hello there\n"
    bundle = imported(items, "item,method,kind,start,end,score\nr1,own,highlights,6,11,1\n")
    assert bundle.methods["own"].rows == {"r1": ({"start": 6, "end": 11, "score": 1},)}


def test_r_s_na_is_an_empty_cell(imported):
    def from_r(table):
        return re.sub(r",(?=,|\n)", ",NA", table)

    unlabelled = EXPLANATIONS.replace("yaps.,dog", "yaps.,")
    assert imported(from_r(ITEMS), from_r(unlabelled)) == imported(ITEMS, unlabelled)
    with pytest.raises(UserError, match="line 3: The prediction is missing"):
        imported(ITEMS.replace("dog,cat,", "dog,NA,"))


def test_na_stays_a_label_where_it_is_a_truth(imported):
    bundle = imported(ITEMS.replace("cat", "NA"), EXPLANATIONS.replace("cat", "NA"))
    assert [item.prediction for item in bundle.items] == ["NA", "NA", "dog"]
    assert {example.label for example in bundle.examples.values()} == {"NA", "dog"}


def test_names_match_across_unicode_forms(imported):
    items = "id,text,truth,prediction\né,A,thé,the\u0301\nb,B,the\u0301,eau\n"
    bundle = imported(items, "item,method,text,label\ne\u0301,own,C,the\u0301\n", "the\u0301")
    assert (bundle.labels, bundle.positive) == (("eau", "thé"), "thé")
    (pick,) = bundle.methods["own"].items["é"]
    assert bundle.examples[pick.example].label == "thé"


def test_each_of_the_command_s_tables_has_its_own_options(tmp_path, instance):
    Image.new("RGB", (4, 4)).save(tmp_path / "a.png")
    items, explanations = tmp_path / "items.jsonl", tmp_path / "explanations.csv"
    items.write_text(
        '{"id": 1, "body": "Thé", "gold": "a", "prediction": "b", "tags": ["x", "y; z"]}', "utf-8"
    )
    explanations.write_text("item,method,text,image\n1,own,Café,a.png\n", "cp1252")
    (tmp_path / "Credits.tsv").write_text("a.png\tZoë\n", "utf-8")
    (instance / "own").mkdir(parents=True)
    arguments = ["import", "own", "--items", items, "--explanations", explanations]
    columns = ["truth=gold", "items.text=body", "file=1", "credits.author=2"]
    arguments += [f"--column={pair}" for pair in columns]
    assert "--encoding explanations=cp1252" in command(*arguments, fails=True)
    assert "Did you mean 'truth'" in command(*arguments, "--column=truht=gold", fails=True)
    command(*arguments, "--encoding", "explanations=cp1252")
    bundle = read_bundle(StudyFolder.existing("own"))
    (item,), (example,) = bundle.items, bundle.examples.values()
    assert (item.id, item.text, item.truth, item.tags) == ("1", "Thé", "a", ("x", "y; z"))
    assert (example.text, example.credit.author) == ("Café", "Zoë")
