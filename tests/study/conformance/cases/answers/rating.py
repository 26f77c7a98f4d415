from tests.studies import prose_bundle
from tests.study.conformance.suite import Case

ANSWER = {"kind": "rating", "options": list("1234567")}
CASE = Case({"kind": "opinion", "answer": ANSWER}, {}, prose_bundle)
