from tests.study.conformance.suite import Case

CASE = Case({"answer": {"kind": "scale", "options": list("1234567"), "ends": ["ham", "spam"]}}, {})
