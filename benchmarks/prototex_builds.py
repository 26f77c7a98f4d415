"""What the ProtoTEx benchmarks share: the corpus, and a timed `protostudy build`."""

import json
from pathlib import Path

from timed import real_data, timed_python

from protostudy.folders import StudyFolder


def corpus_folder() -> Path:
    return real_data("ptc")


def timed_build(folder: StudyFolder, data: Path, **settings: object) -> dict[str, float]:
    """Build in a process of its own, and return its seconds, CPU seconds and peak GiB."""
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    background = 'background = "not propaganda"'
    folder.path.mkdir(parents=True, exist_ok=True)
    folder.model_file.write_text(
        f"[data]\npath = {json.dumps(str(data))}\n{background}\n[prototex]\n{keys}"
    )
    return timed_python("-m", "model", "build", folder.name, instance=folder.path.parent)
