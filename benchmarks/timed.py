"""What the benchmarks of models share: the real data, and a timed process."""

import os
import sys
import time
from pathlib import Path


def real_data(name: str) -> Path:
    if "PROTOSTUDY_DATA" not in os.environ:
        sys.exit(f"Set PROTOSTUDY_DATA to a folder that has {name}/.")
    return Path(os.environ["PROTOSTUDY_DATA"], name).resolve()


def timed_python(*arguments: object, instance: Path | None = None) -> dict[str, float]:
    """Run Python in a process of its own, and return its seconds, CPU seconds and peak GiB."""
    start = time.perf_counter()
    process = os.posix_spawn(
        sys.executable,
        [sys.executable, *map(str, arguments)],
        os.environ | {"PROTOSTUDY_INSTANCE": str(instance or "")},
        file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)],
    )
    _, status, usage = os.wait4(process, 0)
    if status:
        sys.exit("The timed process failed.")
    return {
        "seconds": time.perf_counter() - start,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "gib": usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20),
    }
