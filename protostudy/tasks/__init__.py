"""What a participant is asked, and what is right: one file for each kind of task."""

from protostudy.helpers.variants import discover
from protostudy.tasks.base import TaskKind

TASK_KINDS = {name: kind() for name, kind in discover(__name__, TaskKind).items()}
