from tests.studies import rich_bundle
from tests.study.conformance.suite import Case

CASE = Case({}, {"show": ["shap"]}, rich_bundle)
