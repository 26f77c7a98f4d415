"""ProtoTEx: a text classifier that decides by distances to prototypes, and shows them."""

from model.helpers.extra import require_torch

require_torch()

from model.prototex.estimator import ProtoTEx  # noqa: E402
from model.prototex.explanations import Evidence, Explanation  # noqa: E402

__all__ = ["Evidence", "Explanation", "ProtoTEx"]
