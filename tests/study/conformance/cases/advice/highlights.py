import re

from protostudy.bundle import Method
from tests.studies import text_bundle
from tests.study.conformance.suite import Case


def marked_bundle(**text):
    """The first word of each text speaks for the model's answer, and the last one against it."""
    bundle, rows = text_bundle(**text), {}
    for item in bundle.items:
        first, *_, last = re.finditer(r"\S+", item.text)
        scored = {first: 0.9, last: -0.2}
        rows[item.id] = [
            {"start": w.start(), "end": w.end(), "score": s} for w, s in scored.items()
        ]
    return bundle.model_copy(update={"methods": {"lime": Method(kind="highlights", rows=rows)}})


CASE = Case({}, {"show": ["lime"]}, marked_bundle)
