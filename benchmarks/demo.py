"""Runs one script under python and under wager, and shows its output, both times and their ratio."""

import argparse
import sys

from . import process
from .runners import describe_python

TIMEOUT = 300.0


def run(name: str, command: list[str]) -> process.Finished:
    finished = process.run(command, {}, TIMEOUT)
    sys.stderr.write(finished.stderr)
    if finished.exit_code:
        sys.exit(f"{name} exited with code {finished.exit_code}")
    return finished


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.demo", description=__doc__)
    parser.add_argument("script")
    script = parser.parse_args().script

    plain = run("python", [sys.executable, script])
    print(plain.stdout)
    print(f"python {script}  {plain.seconds:6.2f} s  ({describe_python()})", flush=True)
    fast = run("wager", [sys.executable, "-m", "wager", script])
    print(f"wager  {script}  {fast.seconds:6.2f} s  (empty cache, start-up and compilation included)")
    if fast.stdout != plain.stdout:
        sys.exit(f"The outputs differ. wager printed:\n{fast.stdout}")
    print(f"Same output, {plain.seconds / fast.seconds:.1f}x the speed.")


if __name__ == "__main__":
    main()
