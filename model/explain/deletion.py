"""The check of an attribution: what happens to the prediction without the parts that it marks."""

import numpy as np
from scipy.special import softmax

from model.explain.explainers.base import Attribution
from model.helpers.progress import tracked
from protostudy.formats.classifier_run import Deletion


def delete_marks(explainer: Attribution) -> Deletion:
    job, falls, changes = explainer.job, [], []
    for item in tracked(job.pool, f"Deleting the marks: {explainer.name}"):
        marked, said = explainer.marked(explainer.scores(item)), job.of_items.predictions[item]
        kept = np.stack([np.ones_like(marked), ~marked])
        whole, without = softmax(job.classifier.logits_with(job.items[item].given, kept), axis=1)
        falls.append(round(float(whole[said] - without[said]), 4))
        changes.append(bool(without.argmax() != whole.argmax()))
    return Deletion(falls=tuple(falls), changes=tuple(changes), placebo_for=explainer.placebo_for)
