from tests.studies import text_bundle, with_rows
from tests.study.conformance.suite import Case


def bundle(text="Message {}"):
    return with_rows(
        text_bundle(text=text), gold=("highlights", [{"start": 0, "end": 1, "score": 1}])
    )


CASE = Case({"answer": {"kind": "spans", "against": "gold", "max_words": 3}}, {}, bundle)
