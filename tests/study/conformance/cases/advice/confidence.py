from tests.studies import rich_bundle
from tests.study.conformance.suite import Case

CASE = Case({}, {"show": ["confidence"]}, rich_bundle, shows_confidence=True)
