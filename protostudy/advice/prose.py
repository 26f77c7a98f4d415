"""A model's answer, a rationale, a rule or a list of sources."""

from protostudy.advice.base_prose import BaseProse


class Prose(BaseProse):
    """Highlights show the same text with marks, so what the two share is in `BaseProse`."""
