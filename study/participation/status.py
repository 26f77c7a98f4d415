"""Where a participant stands. The export and every page of /admin ask here."""

from sqlalchemy import ColumnElement, case

from protostudy.design import Exclusion
from study.participation.exclusion import exclusion_reason
from study.participation.places import under_way
from study.storage.tables import Participant

STATUSES = {
    "under_way": "Under way",
    "usable": "Usable",
    "excluded": "Excluded",
    "lapsed": "Dropped out",
    "screened_out": "Failed the quiz",
    "withdrawn": "Withdrew",
}


def status(rules: Exclusion) -> ColumnElement[str]:
    """A key of `STATUSES`."""
    return case(
        (under_way(), "under_way"),
        (Participant.state == "active", "lapsed"),
        (Participant.state != "finished", Participant.state),
        (exclusion_reason(rules) == "", "usable"),
        else_="excluded",
    )
