"""The export's public names. They are defined in `protostudy.formats.export`."""

from protostudy.formats.export import Export, Manifest, NoAnswersError, read_export, write_export
from protostudy.formats.modes import Mode

__all__ = ["Export", "Manifest", "Mode", "NoAnswersError", "read_export", "write_export"]
