"""Times one workload in this interpreter, and prints the seconds that a call takes and a digest of its result."""

from __future__ import annotations

import argparse
import importlib
import sys
import zlib
from time import perf_counter

from workloads import FOR_NUMBA, SUITES, Workload

LOADERS = {name: load for suite in SUITES.values() for name, load in suite.items()}
REPEAT_SECONDS = 0.1  # quick workloads are timed in batches of about this long


def time_calls(workload: Workload, calls: int) -> tuple[float, str]:
    """Returns the seconds per call, and the digest of the last result."""
    run = workload.run
    start = perf_counter()
    for _ in range(calls):
        result = run()
    seconds = (perf_counter() - start) / calls
    return seconds, f"{zlib.crc32(repr(workload.describe(result)).encode()):08x}"


def time_warm(workload: Workload, warm_up: float, repeats: int) -> tuple[float, str]:
    deadline = perf_counter() + warm_up
    seconds, first_digest = time_calls(workload, 1)
    times: list[float] = []
    while len(times) < repeats:
        is_warm = perf_counter() >= deadline
        seconds, digest = time_calls(workload, max(1, round(REPEAT_SECONDS / seconds)))
        if digest != first_digest:
            sys.exit(f"the result changed between calls, from {first_digest} to {digest}")
        if is_warm:
            times.append(seconds)
    return sorted(times)[repeats // 2], first_digest


def compile_with_numba(name: str) -> None:
    kernel = importlib.import_module(f"kernels.{name if name in SUITES['kernels'] else 'element_loops'}")
    setattr(kernel, name, importlib.import_module("numba").njit(getattr(kernel, name)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=LOADERS, metavar="WORKLOAD", help=", ".join(LOADERS))
    parser.add_argument("--warm-up", type=float, default=4.0, metavar="SECONDS", help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="report the median of N (default: 5)")
    parser.add_argument("--calls", type=int, metavar="N", help="make just N calls, with no warm-up")
    parser.add_argument("--numba", action="store_true", help="compile a kernel with Numba's njit")
    parser.add_argument("--packages", metavar="FOLDER", help="another interpreter's site-packages, with pyperformance")
    options = parser.parse_args()
    if options.numba and not any(options.workload in SUITES[suite] for suite in FOR_NUMBA):
        parser.error("--numba is for the kernels only")
    if options.repeats < 1 or (options.calls is not None and options.calls < 1):
        parser.error("--repeats and --calls must be at least 1")

    if options.packages:
        sys.path.append(options.packages)
    if options.numba:
        compile_with_numba(options.workload)
    workload = LOADERS[options.workload]()
    if options.calls:
        seconds, digest = time_calls(workload, options.calls)
    else:
        seconds, digest = time_warm(workload, options.warm_up, options.repeats)
    print(f"{options.workload}: {seconds:.6g} s per call, digest {digest}")


if __name__ == "__main__":
    main()
