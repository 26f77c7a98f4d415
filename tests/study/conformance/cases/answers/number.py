from tests.studies import number_bundle
from tests.study.conformance.suite import Case

ANSWER = {"kind": "number", "min": 1000, "max": 2000, "step": 0.5, "slider": True, "unit": "€"}
CASE = Case({"kind": "estimation", "answer": ANSWER}, {}, number_bundle)
