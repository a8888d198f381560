"""Which benchmarks there are, and how names on the command line select them."""

from dataclasses import dataclass
from pathlib import Path

from . import workloads

FOLDER = Path(__file__).parent
PROGRAM_SUITES = ("numbers", "objects", "containers", "everyday", "wide", "arrays", "libraries")


@dataclass(frozen=True)
class Benchmark:
    suite: str
    name: str
    program: Path | None = None  # a script to time whole; without one, `name` is a workload of the driver

    @property
    def family(self) -> str:
        """Members of a family, such as `scimark.fft` and `scimark.lu`, count as one in a suite's mean."""
        return self.name.partition(".")[0]


BENCHMARKS = [Benchmark(suite, name) for suite, names in workloads.SUITES.items() for name in names] + [
    Benchmark(suite, path.stem, path)
    for suite in PROGRAM_SUITES
    for path in sorted((FOLDER / "programs" / suite).glob("*.py"))
]


def matching(name: str) -> list[Benchmark]:
    return [benchmark for benchmark in BENCHMARKS if name in (benchmark.suite, benchmark.family, benchmark.name)]
