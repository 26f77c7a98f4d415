from tests.studies import prose_bundle
from tests.study.conformance.suite import Case

CASE = Case({"kind": "opinion"}, {"show": ["alpha"]}, prose_bundle)
