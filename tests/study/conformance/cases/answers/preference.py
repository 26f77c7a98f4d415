from tests.studies import prose_bundle
from tests.study.conformance.suite import Case

TASK = {"kind": "comparison", "answer": {"kind": "preference", "points": 7}}
CASE = Case(TASK, {"show": ["alpha", "beta"]}, prose_bundle)
