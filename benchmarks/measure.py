"""Measures one benchmark under each runner, and checks the outputs against the baseline's."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from . import process
from .runners import Runner
from .suites import FOLDER, Benchmark
from .workloads import FOR_NUMBA

WARM, WHOLE = "warm", "whole"
BASELINE_WARM_UP = 0.3  # the interpreter specialises within milliseconds
DRIVER_LINE = re.compile(r"\S+: (?P<seconds>\S+) s per call, digest (?P<digest>\w+)\n")


@dataclass(frozen=True)
class Settings:
    modes: list[str]
    warm_up: float
    whole_seconds: float
    scale: float
    timeout: float


@dataclass
class Result:
    benchmark: Benchmark
    mode: str
    runner: str
    seconds: float  # of one call when warm, otherwise of the process
    peak_megabytes: float
    output: str
    problem: str | None
    speed_up: float | None = None


def measure(benchmark: Benchmark, runners: list[Runner], settings: Settings) -> Iterator[Result]:
    """`runners` starts with the baseline."""
    runners = [runner for runner in runners if benchmark.suite in FOR_NUMBA or not runner.kernels_only]
    if benchmark.program:
        if WHOLE in settings.modes:
            yield from compare(benchmark, WHOLE, runners, [str(settings.scale)], settings)
        return
    if WARM in settings.modes:
        yield from compare(benchmark, WARM, runners, ["--warm-up", str(settings.warm_up)], settings)
    if WHOLE in settings.modes:
        # Every runner makes the same number of calls: as many as the baseline makes in the given time.
        probe = run_once(benchmark, WARM, runners[0], ["--warm-up", "0.1", "--repeats", "1"], settings)
        calls = max(1, round(settings.whole_seconds / probe.seconds))
        yield from compare(benchmark, WHOLE, runners, ["--calls", str(calls)], settings)


def compare(
    benchmark: Benchmark, mode: str, runners: list[Runner], arguments: list[str], settings: Settings
) -> Iterator[Result]:
    baseline = None
    for runner in runners:
        brief = ["--warm-up", str(BASELINE_WARM_UP)] * (mode == WARM and not baseline)
        result = run_once(benchmark, mode, runner, [*arguments, *brief], settings)
        baseline = baseline or result
        if not result.problem:
            if baseline.problem:
                result.problem = "no baseline"
            elif result.output != baseline.output:
                result.problem = "wrong output"
            else:
                result.speed_up = baseline.seconds / result.seconds
        yield result


def run_once(benchmark: Benchmark, mode: str, runner: Runner, arguments: list[str], settings: Settings) -> Result:
    if benchmark.program:
        script = [str(benchmark.program)]
    else:
        script = [str(FOLDER / "driver.py"), benchmark.name, *runner.driver_options]
    finished = process.run([*runner.command, *script, *arguments], runner.environment, settings.timeout)
    sys.stderr.write(finished.stderr)

    seconds, output, problem = finished.seconds, finished.stdout, None
    if finished.exit_code:
        problem = "timed out" if finished.seconds >= settings.timeout else f"crashed ({finished.exit_code})"
    elif not benchmark.program:
        if line := DRIVER_LINE.fullmatch(finished.stdout):
            output = line["digest"]
            seconds = float(line["seconds"]) if mode == WARM else seconds
        else:
            problem = "wrong output"
    return Result(benchmark, mode, runner.name, seconds, finished.peak_megabytes, output, problem)
