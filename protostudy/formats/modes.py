"""The modes in which a study is taken. They never mix."""

from typing import Literal

Mode = Literal["live", "pilot", "preview", "simulated"]
