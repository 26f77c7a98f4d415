from tests.studies import edited_bundle
from tests.study.conformance.suite import Case

CASE = Case({"kind": "counterfactual"}, {"show": ["shap"]}, edited_bundle)
