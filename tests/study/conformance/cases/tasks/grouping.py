from tests.studies import group_bundle
from tests.study.conformance.suite import Case

CASE = Case({"kind": "grouping"}, {"show": ["few"]}, lambda **text: group_bundle(**text)[0])
