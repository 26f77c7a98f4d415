from tests.study.conformance.suite import Case

CASE = Case({}, {"show": ["gadget"]}, tables={"what_if": {"gadget": {"endpoint": "served"}}})
