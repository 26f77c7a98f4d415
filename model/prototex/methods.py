"""The bundle: eligible test items, and four ways to choose training texts for each."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from random import Random

from model.corpus import Corpus, Sentence, texts_of, wording
from model.prototex.baselines import Neighbours
from model.prototex.explanations import Explanation
from protostudy.errors import UserError
from protostudy.formats.bundle import Bundle, Example, Item, Method, Pick, Picks, Provenance


def eligible_rows(corpus: Corpus) -> list[int]:
    """Test texts that are not boilerplate, not in train, and not a repeat of an earlier one."""
    seen, rows = set(map(wording, texts_of(corpus.train))), []
    for row, sentence in enumerate(corpus.test):
        if not sentence.boilerplate and wording(sentence.text) not in seen:
            seen.add(wording(sentence.text))
            rows.append(row)
    if not rows:
        raise UserError(
            "Every test text is boilerplate or also occurs in train, so a study has no items.",
            file=corpus.source,
            remedy="Add test texts of their own.",
        )
    return rows


def make_bundle(
    corpus: Corpus,
    showable: Sequence[int],
    explanations: Sequence[Explanation],
    neighbours: Neighbours,
    provenance: Provenance,
) -> Bundle:
    """`showable` holds rows of the training split, and `explanations` covers the test split."""
    pool = [corpus.train[row] for row in showable]
    by_text = {sentence.text: sentence for sentence in pool}
    by_label = {label: [s for s in pool if s.label == label] for label in corpus.labels}
    count = len(explanations[0].examples)
    similarities, nearest = neighbours.examples(texts_of(corpus.test), count)
    items: list[Item] = []
    picks: dict[str, dict[str, Picks]] = {}
    for row in eligible_rows(corpus):
        item, shown = corpus.test[row], explanations[row].examples
        prediction = explanations[row].prediction
        items.append(
            Item(
                id=item.id, text=item.text, tags=item.tags, truth=item.label, prediction=prediction
            )
        )
        rng = Random(f"{provenance.seed} {item.id}")
        methods = {
            "prototex": _picks([by_text[e.text] for e in shown], [e.contribution for e in shown]),
            "random": _picks(rng.sample(pool, count)),
            "neighbours": _picks(
                [corpus.train[n] for n in nearest[row]], similarities[row].tolist()
            ),
            "random_matched": _picks(_matched([e.label for e in shown], by_label, rng)),
        }
        for name, chosen in methods.items():
            picks.setdefault(name, {})[item.id] = chosen
    used = {pick.example for method in picks.values() for each in method.values() for pick in each}
    return Bundle(
        provenance=provenance,
        labels=corpus.labels,
        positive=corpus.positive,
        examples={
            s.id: Example(text=s.text, label=s.label, tags=s.tags) for s in pool if s.id in used
        },
        items=tuple(items),
        methods={name: Method(items=chosen) for name, chosen in picks.items()},
    )


def _picks(sentences: Sequence[Sentence], scores: Sequence[float] = ()) -> Picks:
    pairs = zip_longest(sentences, (round(score, 4) for score in scores))
    return tuple(Pick(example=sentence.id, score=score) for sentence, score in pairs)


def _matched(labels: list[str], by_label: dict[str, list[Sentence]], rng: Random) -> list[Sentence]:
    """Random texts with these labels, in this order."""
    drawn = {label: rng.sample(by_label[label], n) for label, n in Counter(labels).items()}
    return [drawn[label].pop() for label in labels]
