"""Times python, wager and the other runners that are installed, side by side, and checks their outputs."""

import argparse
import json
import sys
from pathlib import Path

from . import runners, suites, tables
from .measure import WARM, WHOLE, Result, Settings, measure


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    suite_names = ", ".join(dict.fromkeys(benchmark.suite for benchmark in suites.BENCHMARKS))
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"a benchmark, or a suite: {suite_names} (default: all)")
    add("--runners", metavar="A,B", help=f"some of {', '.join(runners.NAMES)} (default: all that are installed)")
    add("--pypy", metavar="PATH", help="PyPy's executable (default: pypy3 on PATH)")
    add("--only", choices=(WARM, WHOLE), help="measure only warm, or only the whole process")
    add("--warm-up", type=float, default=6.0, metavar="SECONDS", help="before warm timing (default: 6)")
    add("--whole-seconds", type=float, default=3.0, metavar="SECONDS", help="python's work in a workload's process (3)")
    add("--scale", type=float, default=1.0, help="size of the programs; 1 takes python about 10 s (default: 1)")
    add("--timeout", type=float, default=300.0, metavar="SECONDS", help="for each process (default: 300)")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    return parser


def choose_benchmarks(parser: argparse.ArgumentParser, options: argparse.Namespace) -> list[suites.Benchmark]:
    for name in options.names:
        if not suites.matching(name):
            parser.error(f"no suite or benchmark {name!r}; there are {', '.join(b.name for b in suites.BENCHMARKS)}")
    chosen = [benchmark for name in options.names for benchmark in suites.matching(name)] or suites.BENCHMARKS
    if options.only == WARM and all(benchmark.program for benchmark in chosen):
        parser.error("programs are only timed as a whole process")
    return list(dict.fromkeys(chosen))


def choose_runners(parser: argparse.ArgumentParser, options: argparse.Namespace) -> list[runners.Runner]:
    installed = runners.installed(options.pypy or "pypy3")
    if options.pypy and "pypy" not in installed:
        parser.error(f"{options.pypy} is not an executable")
    names = options.runners.split(",") if options.runners else list(installed)
    for name in names:
        if name not in installed:
            parser.error(f"runner {name!r} is not installed; these are: {', '.join(installed)}")
    return [installed[name] for name in dict.fromkeys([runners.BASELINE, *names])]


def write_json(path: Path, chosen: list[runners.Runner], settings: Settings, results: list[Result]) -> None:
    rows = [{**vars(each), "suite": each.benchmark.suite, "benchmark": each.benchmark.name} for each in results]
    descriptions = {runner.name: runner.description for runner in chosen}
    path.write_text(json.dumps({"runners": descriptions, "settings": vars(settings), "results": rows}, indent=1) + "\n")


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    benchmarks = choose_benchmarks(parser, options)
    chosen = choose_runners(parser, options)
    modes = [options.only] if options.only else [WARM, WHOLE]
    settings = Settings(modes, options.warm_up, options.whole_seconds, options.scale, options.timeout)
    for runner in chosen:
        print(f"{runner.name}: {runner.description}", flush=True)

    results = []
    for benchmark in benchmarks:
        for result in measure(benchmark, chosen, settings):
            outcome = result.problem or f"{result.seconds:.4g} s, {result.speed_up:.2f}x"
            print(f"  {benchmark.name}, {result.mode}, {result.runner}: {outcome}", file=sys.stderr)
            results.append(result)

    tables.show(results)
    if options.json:
        write_json(options.json, chosen, settings, results)
    return 1 if any(result.problem for result in results) else 0


if __name__ == "__main__":
    sys.exit(main())
