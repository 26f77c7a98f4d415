from tests.study.conformance.suite import Case

CASE = Case({"answer": {"kind": "text"}}, {})
