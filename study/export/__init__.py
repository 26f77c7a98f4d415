"""A study's answers, for a program that has no request or command around it."""

from protostudy.export import Export
from protostudy.formats.modes import Mode
from study.export.build import build_export
from study.export.codes import with_codes
from study.export.outcomes import with_outcomes
from study.participation.exclusion import share_rules
from study.participation.journal import catch_up_all
from study.storage.connection import open_database


def load_export(name: str, mode: Mode | None = None, version: str | None = None) -> Export:
    """A study's answers in one mode and one version of its design.

    By default these are the first of live, pilot and simulated that has answers, and the version
    that was last started. The study's `outcomes.py`, if it has one, is run, and its table of
    codes is joined.
    """
    with open_database():
        catch_up_all()
        share_rules(name)
        return with_codes([with_outcomes(build_export(name, mode, version))])[0]
