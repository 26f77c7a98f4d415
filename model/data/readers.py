"""Reading a corpus: the Propaganda Techniques Corpus, or any table of texts and labels."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from model.data.corpus import (
    Corpus,
    Sentence,
    check_classes,
    hold_out,
    labels_of,
    split_tags,
    texts_of,
    wording,
)
from model.settings import DataSettings
from protostudy.bundle import UNSURE
from protostudy.errors import UserError, suggest
from protostudy.helpers.files import read_document
from protostudy.helpers.spelling import as_known, one_form, warn_of_lookalikes
from protostudy.helpers.tables import Columns, blank_missing, how_to_fill, read_table, settle_truths

PROPAGANDA, NOT_PROPAGANDA = "propaganda", "not propaganda"
SPLITS = ("train", "dev", "test")
_SPLIT_NAMES = {name: name for name in SPLITS} | {
    "training": "train",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "testing": "test",
}
_TABLE = Columns("data", ["text", "label"], ["split", "id", "tags"])

_BOILERPLATE_REPEATS = 3
_SPAN = re.compile(r"[^\t]+\t([^\t]+)\t(\d+)\t(\d+)\s*")
# What the corpus kept of the pages around its articles: links, tweets' footers, polls, bylines.
_PAGE_FURNITURE = re.compile(
    r"https?://|www\.|\w\.(com|org|net)\b|\(@\w+\)|©|^\W*\*|take our poll|this poll\b|click here"
    r"|validation purposes|posted with permission|originally (published|appeared)|subscribe\b"
    r"|sign up for|follow (us|him|her|me) on|all rights reserved|getty images"
    r"|^\W*(photo|image|source|related|read more|see also|watch|courtesy of)\b",
    re.IGNORECASE,
)
_MIN_ARTICLE_WORDS = 4


def read_corpus(path: Path, settings: DataSettings) -> Corpus:
    corpus = _read_propaganda(path) if path.is_dir() else _read_labelled_table(path, settings)
    check_classes(labels_of(corpus.train), path)
    if settings.background is None:
        return corpus
    if (background := as_known(settings.background, corpus.labels)) not in corpus.labels:
        raise UserError(
            f"No text has the label {settings.background!r}, which `data.background` names.",
            file=path,
            remedy=suggest(settings.background, corpus.labels),
        )
    return replace(corpus, background=background)


def _read_propaganda(folder: Path) -> Corpus:
    splits: list[list[list[Sentence]]] = []
    for split in SPLITS:
        splits.append([list(_read_article(f)) for f in sorted(folder.glob(f"{split}/*.txt"))])
        if not any(splits[-1]):
            raise UserError(
                f"There are no articles in {split}/.",
                file=folder,
                remedy="Give the propaganda corpus's folder, which holds train/, dev/ and test/, "
                "or a table of texts and labels.",
            )
    articles = [article for split in splits for article in split]
    repeats = Counter(text for article in articles for text in {wording(s.text) for s in article})
    train, dev, test = (
        _mark_repeated([sentence for article in split for sentence in article], repeats)
        for split in splits
    )
    return Corpus(folder, train, dev, test, background=NOT_PROPAGANDA)


def _read_article(file: Path) -> Iterator[Sentence]:
    spans = list(_read_spans(file.with_suffix(".labels.tsv")))
    lines = read_document(file).split("\n")
    start = int(file.read_bytes().startswith(BOM_UTF8))  # The spans count it as a character.
    for number, line in enumerate(lines, start=1):
        end = start + len(line)
        if text := line.strip():
            tags = sorted({tag for tag, first, last in spans if first < end and start < last})
            yield Sentence(
                id=f"{file.stem}-{number}",
                text=text,
                label=PROPAGANDA if tags else NOT_PROPAGANDA,
                tags=tuple(tags),
                boilerplate=len(text.split()) < _MIN_ARTICLE_WORDS
                or bool(_PAGE_FURNITURE.search(text)),
            )
        start = end + 1


def _read_spans(file: Path) -> Iterator[tuple[str, int, int]]:
    lines = read_document(
        file, if_missing="Each article needs one, even if it is empty."
    ).splitlines()
    for number, line in enumerate(lines, start=1):
        if span := _SPAN.fullmatch(line):
            yield span[1], int(span[2]), int(span[3])
        elif line.strip():
            raise UserError(
                "This is not a labelled span.",
                file=file,
                place=f"line {number}",
                remedy="Give the article, technique, start and end, with tabs between them.",
            )


def _read_labelled_table(path: Path, settings: DataSettings) -> Corpus:
    table = read_table(path, _TABLE, settings.table_options())
    blank_missing(table, ["tags"], path, settings)
    one_form(table, ["label"])
    settle_truths(table, "label", (), path, settings)
    _check_cells(table, path, how_to_fill(settings))
    sentences = [
        Sentence(
            id=row.get("id") or f"row-{number}",
            text=row["text"],
            label=row["label"],
            tags=split_tags(row.get("tags", "")),
        )
        for number, row in enumerate(table.to_dict("records"), start=1)
    ]
    sentences = _mark_repeated(sentences, Counter(map(wording, texts_of(sentences))))
    names = _split_names(table, path)
    train, dev, test = (
        [sentence for sentence, name in zip(sentences, names, strict=True) if name == split]
        for split in SPLITS
    )
    left = 1.0
    if not test:
        train, test = _split(train, settings.test_share, settings.split_seed)
        left -= settings.test_share
    if not dev:
        train, dev = _split(train, settings.dev_share / left, settings.split_seed)
    check_classes(labels_of(train), path)
    known = sorted(set(labels_of(train)))
    cause = "No training row has the label {!r}."
    _refuse(table["label"], ~table["label"].isin(known), path, cause, known=known)
    return Corpus(path, train, dev, test)


def _check_cells(table: pd.DataFrame, path: Path, if_empty: str) -> None:
    for column in table.columns.drop("tags", errors="ignore"):
        cause = f"The {column} is empty."
        _refuse(table[column], table[column] == "", path, cause, if_empty)
    if "id" in table:
        cause = "An earlier row has the id {!r}."
        _refuse(table["id"], table["id"].duplicated(), path, cause, "Give each row its own.")
    labels = table["label"]
    cause = "The label {!r} stands for a participant's 'no idea'."
    _refuse(labels, labels == UNSURE, path, cause, "Rename it.")
    spellings = list(labels.value_counts().index)
    usual = {label.casefold(): label for label in reversed(spellings)}.values()
    cause = "The label {!r} differs from another only in letter case."
    _refuse(labels, ~labels.isin(usual), path, cause, known=list(usual))
    warn_of_lookalikes(labels, path)


def _split_names(table: pd.DataFrame, path: Path) -> list[str]:
    if "split" not in table:
        return ["train"] * len(table)
    names = table["split"].str.casefold().map(_SPLIT_NAMES)
    _refuse(table["split"], names.isna(), path, "There is no split {!r}.", known=list(SPLITS))
    return list(names)


def _refuse(
    cells: "pd.Series[str]",
    bad: "pd.Series[bool]",
    path: Path,
    cause: str,
    remedy: str = "",
    known: list[str] | None = None,
) -> None:
    """Report the first bad cell, if there is one."""
    if bad.any():
        cell, more = cells[bad].iloc[0], int(bad.sum()) - 1
        raise UserError(
            cause.format(cell),
            file=path,
            place=f"line {cells[bad].index[0]}" + (f" (and {more:,} more)" if more else ""),
            remedy=suggest(cell, known) if known else remedy,
        )


def _split(
    sentences: list[Sentence], share: float, seed: int
) -> tuple[list[Sentence], list[Sentence]]:
    held = hold_out(texts_of(sentences), labels_of(sentences), share, seed)
    kept = [sentence for row, sentence in enumerate(sentences) if row not in held]
    return kept, [sentences[row] for row in sorted(held)]


def _mark_repeated(sentences: list[Sentence], repeats: Counter[str]) -> list[Sentence]:
    return [
        replace(sentence, boilerplate=True)
        if repeats[wording(sentence.text)] >= _BOILERPLATE_REPEATS
        else sentence
        for sentence in sentences
    ]
