from tests.studies import prose_bundle
from tests.study.conformance.suite import Case

CASE = Case({"kind": "comparison"}, {"show": ["alpha", "beta"]}, prose_bundle)
