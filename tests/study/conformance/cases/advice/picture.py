from tests.studies import A_PICTURE, text_bundle, with_rows
from tests.study.conformance.suite import Case

NAME = "0123456789abcdef.png"


def pictured_bundle(text="Message {}"):
    row = {"image": NAME, "note": text.format("")}
    return with_rows(text_bundle(text=text), saliency=("picture", [row]))


CASE = Case({}, {"show": ["saliency"]}, pictured_bundle, images={NAME: A_PICTURE})
