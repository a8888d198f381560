"""Runs a program under plain CPython, which is the oracle, and under wager."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
ROOT = TESTS.parent
PYTHON = (os.environ.get("TESTED_PYTHON", sys.executable),)
WAGER = (*PYTHON, "-m", "wager")
TIMEOUT = int(os.environ.get("TEST_TIMEOUT", 120))
_TITLE = "wager report\n"
_COMPILED = re.compile(r"(.*):\d+: (.*): compiled [^:]*?, entered (once|[\d,]+)")


@dataclass
class Outcome:
    stdout: str
    stderr: str
    """The program's own, without the report."""
    code: int
    report: str

    def section(self, heading):
        body = re.search(rf"^{heading}:\n((?:  .*\n)*)", self.report, re.MULTILINE)
        assert body, f"no {heading!r} in the report: {self.report!r}"
        return [line[2:] for line in body[1].split("\n")[:-1] if line != "  none"]

    def entries(self, file, name=None):
        """How often the compiled code of one source file was entered."""
        matches = filter(None, map(_COMPILED.match, self.section("Compiled")))
        counts = [match[3] for match in matches if match[1] == str(file) and name in (None, match[2])]
        return sum(1 if count == "once" else int(count.replace(",", "")) for count in counts)


def run(*command, stdin="", cwd=None, env=None):
    # The hash seed fixes the order of sets, which would otherwise differ between the two runs.
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("WAGER")}
    done = subprocess.run(
        command,
        input=stdin.encode(),
        capture_output=True,
        cwd=cwd,
        env={**inherited, "PYTHONHASHSEED": "0", **(env or {})},
        timeout=TIMEOUT,
    )
    stdout, stderr = (stream.decode(errors="backslashreplace") for stream in (done.stdout, done.stderr))
    own, title, report = stderr.partition(_TITLE)
    return Outcome(stdout, own, done.returncode, title + report)


def assert_same(actual, expected):
    """Shows only the first differences, since pytest's own comparison of long texts takes minutes."""
    __tracebackhide__ = True
    complaints = [f"exit code {actual.code}, not {expected.code}"] if actual.code != expected.code else []
    for stream in ("stderr", "stdout"):
        wanted, got = getattr(expected, stream), getattr(actual, stream)
        if wanted != got:
            lines = zip_longest(wanted.split("\n"), got.split("\n"))
            for right, wrong in islice(dict.fromkeys(pair for pair in lines if pair[0] != pair[1]), 12):
                complaints += [f"python's {stream}: {right!s:.400}", f"wager's  {stream}: {wrong!s:.400}"]
    if complaints:
        pytest.fail("\n".join(complaints), pytrace=False)


def compare(*arguments, options=("--eager",), **settings):
    """Runs python and wager with the same arguments, requires the same behaviour, and gives wager's outcome."""
    __tracebackhide__ = True
    expected = run(*PYTHON, *arguments, **settings)
    actual = run(*WAGER, "--report", *options, *arguments, **settings)
    assert_same(actual, expected)
    return actual
