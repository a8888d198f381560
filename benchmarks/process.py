"""Runs one fresh process with an empty cache, and measures it."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

STOPWATCH = [sys.executable, "-I", "-S", str(Path(__file__).with_name("stopwatch.py"))]


@dataclass(frozen=True)
class Finished:
    exit_code: int
    stdout: str
    stderr: str
    seconds: float
    peak_megabytes: float


def run(command: list[str], variables: dict[str, str], timeout: float) -> Finished:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        cache, report, stdout, stderr = (Path(folder, name) for name in ("cache", "report", "stdout", "stderr"))
        cache.mkdir()
        environment = {**os.environ, "PYTHON_JIT": "0", "XDG_CACHE_HOME": str(cache), **variables}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        # Files rather than pipes, which a detached helper could hold open after the program has ended.
        with stdout.open("w") as out, stderr.open("w") as err:
            timed = [*STOPWATCH, str(report), str(timeout), *command]
            subprocess.run(timed, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err, check=True)
        exit_code, seconds, peak_kilobytes = report.read_text().split()
        texts = stdout.read_text(errors="replace"), stderr.read_text(errors="replace")
        return Finished(int(exit_code), *texts, float(seconds), int(peak_kilobytes) / 1024)
