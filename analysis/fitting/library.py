"""Loading GPBoost, which some computers cannot do and only the mixed model needs."""

import logging
from functools import cache
from types import ModuleType

HOW_TO_INSTALL = (
    'On a Mac, run `brew install libomp`. Elsewhere, run `pip install "gpboost==1.8.*"`, which on '
    "an ARM computer needs CMake and a C++ compiler."
)


@cache
def load_gpboost() -> ModuleType | None:
    try:
        import gpboost  # It takes a second, which `check` and `power` can do without.
    except Exception:  # Without its compiled part, it raises an OSError or a plain Exception.
        return None
    gpboost.register_logger(logging.getLogger("gpboost"))
    logging.getLogger("gpboost").setLevel(logging.ERROR)
    module: ModuleType = gpboost
    return module
