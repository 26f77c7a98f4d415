from tests.study.conformance.suite import Case

CASE = Case({"kind": "simulation"}, {"show": ["nearest"]})
