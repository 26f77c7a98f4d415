from tests.study.conformance.suite import Case

CASE = Case({}, {"show": ["prediction"]}, shows_prediction=True)
