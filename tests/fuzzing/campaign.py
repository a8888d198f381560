"""Compares python and wager on generated programs, and shrinks the first that differs."""

import json
import os
import re
import select
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, reject, seed, settings, strategies

from .grammar import TAPE_LENGTH, program_from
from .numeric import numeric_program_from

EXECUTOR = Path(__file__).with_name("executor.py")
PATIENCE, PATIENCE_WITH_PYTHON, PROGRAMS_PER_PROCESS = 120, 10, 1000
GRAMMARS = {"general": program_from, "numeric": numeric_program_from}


class Executor:
    def __init__(self, *options):
        self.process, self.count = None, 0
        self.variables = {**os.environ, "PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
        self.variables |= {"WAGER_OPTIONS": " ".join(options)} if options else {}

    def begin(self, source):
        self.count += 1
        if self.count % PROGRAMS_PER_PROCESS == 0:
            self.close()
        if not self.process:
            self.process = subprocess.Popen(
                [sys.executable, EXECUTOR], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self.variables
            )
        self.process.stdin.write(json.dumps(source).encode() + b"\n")
        self.process.stdin.flush()

    def result(self, patience):
        is_ready = select.select([self.process.stdout], [], [], patience)[0]
        if line := is_ready and self.process.stdout.readline():
            return json.loads(re.sub(rb"0x[0-9a-f]{6,}", b"0x", line))
        return [f"ended with code {self.close()}" if is_ready else f"hung, until killed with {self.close()}"], 0

    def close(self):
        process, self.process = self.process, None
        if process:
            process.kill()
            process.communicate()
            return process.returncode


def fuzz(count, number, options=(), shrinks=True, grammars=tuple(GRAMMARS)):
    """Gives how many programs passed, and in how many of them `main` ran as compiled code."""
    executors = Executor(), Executor("--eager", *options)
    compiled, tapes = [], strategies.binary(min_size=TAPE_LENGTH, max_size=TAPE_LENGTH)

    @seed(number)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate, *[Phase.shrink] * shrinks],
        report_multiple_bugs=False,
    )
    @given(strategies.one_of([tapes.map(GRAMMARS[name]) for name in grammars]))
    def behaves_as_under_python(source):
        for executor in executors:
            executor.begin(source)
        expected, _ = executors[0].result(PATIENCE_WITH_PYTHON)
        if expected[0].startswith("hung"):  # Now and then, a value doubles in size on each turn of nested loops.
            executors[1].close()
            reject()
        actual, entered = executors[1].result(PATIENCE)
        for index, (right, wrong) in enumerate(zip_longest(expected, actual)):
            assert right == wrong, f"\n{source}\nafter {len(compiled)} programs, event {index}:\n{right}\n{wrong}"
        assert executors[0].process, f"python itself failed on:\n{source}"
        compiled.append(bool(entered))

    try:
        behaves_as_under_python()
    finally:
        for executor in executors:
            executor.close()
    return len(compiled), sum(compiled)
