"""What the ProtoTEx benchmarks share: the corpus, and a timed `protostudy build`."""

import json
import os
import sys
import time
from pathlib import Path

from protostudy.folders import StudyFolder


def corpus_folder() -> Path:
    if "PROTOSTUDY_DATA" not in os.environ:
        sys.exit("Set PROTOSTUDY_DATA to a folder that has the propaganda corpus in ptc/.")
    return Path(os.environ["PROTOSTUDY_DATA"], "ptc").resolve()


def timed_build(folder: StudyFolder, data: Path, **settings: object) -> dict[str, float]:
    """Build in a process of its own, and return its seconds, CPU seconds and peak GiB."""
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    background = 'background = "not propaganda"'
    folder.path.mkdir(parents=True, exist_ok=True)
    folder.model_file.write_text(
        f"[data]\npath = {json.dumps(str(data))}\n{background}\n[prototex]\n{keys}"
    )
    start = time.perf_counter()
    process = os.posix_spawn(
        sys.executable,
        [sys.executable, "-m", "model", "build", folder.name],
        os.environ | {"PROTOSTUDY_INSTANCE": str(folder.path.parent)},
        file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)],
    )
    _, status, usage = os.wait4(process, 0)
    if status:
        sys.exit("The build failed.")
    return {
        "seconds": time.perf_counter() - start,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "gib": usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20),
    }
