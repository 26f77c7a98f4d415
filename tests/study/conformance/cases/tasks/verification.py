from functools import partial

from tests.studies import text_bundle
from tests.study.conformance.suite import Case

CASE = Case(
    {"kind": "verification"},
    {"show": ["nearest"]},
    partial(text_bundle, labels=("wren", "lark", "swift"), positive=None),
    shows_prediction=True,
)
