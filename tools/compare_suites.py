"""Runs test suites under python and under `wager --eager`, and lists each test whose result differs.

python tools/compare_suites.py test_dict test_set        # files of CPython's own suite; by default all
python tools/compare_suites.py --pytest networkx.classes # modules or packages, as for pytest --pyargs
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ENTRIES = re.compile(r": compiled [^:]*?, entered (once|[\d,]+)")


@dataclass
class Run:
    results: dict[str, str]
    trouble: str
    compiled: int
    entered: int


def read_results(path: Path) -> dict[str, str]:
    cases = ElementTree.parse(path).iter("testcase") if path.exists() else ()
    return {
        f"{case.get('classname', '')}.{case.get('name')}".lstrip("."): next(
            (child.tag for child in case if child.tag in ("failure", "error", "skipped")), "passed"
        )
        for case in cases
    }


def run(python: list[str], name: str, options: argparse.Namespace) -> Run:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        results, log = Path(folder, "results.xml"), Path(folder, "log")
        runner = ["pytest", "-p", "no:cacheprovider", "--pyargs"] if options.pytest else ["test"]
        with log.open("w") as output:
            process = subprocess.Popen(
                [*python, "-m", *runner, name, f"--junit-xml={results}"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=folder,
                start_new_session=True,
            )
        try:
            code = process.wait(options.timeout)
            trouble = f"crashed ({code})" if code < 0 or code == os.EX_SOFTWARE else ""
        except subprocess.TimeoutExpired:
            trouble = "timed out"
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        text = log.read_text(errors="replace")
        if options.logs:
            Path(options.logs, f"{name}.{'wager' if 'wager' in python else 'python'}.log").write_text(text)
        entries = ENTRIES.findall(text)
        return Run(read_results(results), trouble, len(entries), sum(count != "0" for count in entries))


def compare(name: str, options: argparse.Namespace) -> tuple[Run, list[str]] | None:
    """None if python itself does not get through it."""
    started = time.monotonic()
    expected = run([options.python], name, options)
    if expected.trouble or not expected.results:
        print(f"{name}: left out, since under python it {expected.trouble or 'ran no tests'}", flush=True)
        return None
    actual = run([options.python, "-m", "wager", "--eager", "--report"], name, options)
    differences = [
        f"{test}: {expected.results.get(test)} under python, {actual.results.get(test)} under wager"
        for test in sorted(expected.results.keys() | actual.results.keys())
        if expected.results.get(test) != actual.results.get(test)
    ]
    differences = [actual.trouble or "no results"] if actual.trouble or not actual.results else differences
    summary = f"{len(expected.results)} tests, {actual.compiled} places compiled, {actual.entered} entered"
    print(f"{name}: {summary}, {time.monotonic() - started:.0f} s", *differences, sep="\n  DIFFERS ", flush=True)
    return actual, differences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--python", default=sys.executable, help="an interpreter that has wager installed")
    parser.add_argument("--pytest", action="store_true", help="the names are for pytest")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--timeout", type=float, default=600, help="seconds for each run")
    parser.add_argument("--logs", type=os.path.abspath, help="a folder in which to keep each run's output")
    options = parser.parse_args()
    names = options.names or subprocess.check_output([options.python, "-m", "test", "--list-tests"], text=True).split()
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(filter(None, pool.map(lambda name: compare(name, options), names)))
    differing = sum(bool(differences) for _, differences in outcomes)
    compiled, entered = (sum(getattr(each, count) for each, _ in outcomes) for count in ("compiled", "entered"))
    print(f"{len(outcomes)} compared, {differing} with differences; {compiled} places compiled, {entered} entered")
    sys.exit(bool(differing) or not entered)


if __name__ == "__main__":
    main()
