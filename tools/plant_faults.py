"""Checks the fuzzer: plants a fault in each of several passes, in a copy of the source, and requires it to be found.

python tools/plant_faults.py [most programs for each fault]
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
FAULTS = {
    "gvn": ("for region in entry[1])}", 'for region in entry[1] if region != "named:v")}'),
    "hoist": ("for region in value.reads)", 'for region in value.reads if region != "items")'),
    "ranges": ("and known.of(args[0])[0] >= 0 and", "and"),
    "truncate": ("(user.args[1].constant or -1) >= 0", "True"),
    "refcounts": ("if EVERYTHING in writes or any(", 'if EVERYTHING in writes or value.op.name != "put" and any('),
}


def programs_until_found(name: str, count: str) -> int | None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "src/wager", Path(folder, "wager"))
        path = Path(folder, f"wager/compiler/passes/{name}.py")
        right, wrong = FAULTS[name]
        if right not in path.read_text():
            sys.exit(f"{path.name} no longer says {right!r}")
        path.write_text(path.read_text().replace(right, wrong))
        command = [sys.executable, "-m", "tests.fuzzing", "--count", count, "--no-shrink"]
        done = subprocess.run(command, cwd=ROOT, env={**os.environ, "PYTHONPATH": folder}, capture_output=True)
    found = re.search(rb"after (\d+) programs", done.stderr)
    return int(found[1]) + 1 if found else None


missed = 0
for name in FAULTS:
    programs = programs_until_found(name, sys.argv[1] if sys.argv[1:] else "3000")
    print(f"{name}: {f'found by program {programs}' if programs else 'NOT FOUND'}", flush=True)
    missed += not programs
sys.exit(missed)
