from tests.studies import candidate_bundle
from tests.study.conformance.suite import Case

CASE = Case({"kind": "distinction"}, {"show": ["nearest", "shap"]}, candidate_bundle)
