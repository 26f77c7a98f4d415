from tests.studies import number_bundle
from tests.study.conformance.suite import Case

CASE = Case({"kind": "estimation"}, {"show": ["shap"]}, number_bundle)
