from tests.study.conformance.suite import Case

CASE = Case({}, {"show": ["nearest"]})
