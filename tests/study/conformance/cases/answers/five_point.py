from tests.study.conformance.suite import Case

CASE = Case({"answer": {"kind": "five_point"}}, {})
