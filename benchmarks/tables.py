"""Prints results: a table for each suite and kind of measurement."""

from collections import defaultdict
from statistics import geometric_mean

from rich import box
from rich.console import Console
from rich.table import Table

from .measure import WARM, Result
from .runners import BASELINE


def show(results: list[Result]) -> None:
    groups = defaultdict(list)
    for result in results:
        groups[result.benchmark.suite, result.mode].append(result)
    console = Console()
    if not console.is_terminal:
        console.width = 160  # a log has no edge to wrap at
    for (suite, mode), group in groups.items():
        console.print(table(f"{suite}, {'warm' if mode == WARM else 'whole process'}", group))
    console.print("Speed-ups are over python. Memory is the peak of the program's process, without wager's compiler.")


def table(title: str, results: list[Result]) -> Table:
    runners = list(dict.fromkeys(result.runner for result in results))
    columns = [[result for result in results if result.runner == runner] for runner in runners]
    grid = Table("benchmark", title=title, box=box.SIMPLE_HEAD)
    for runner in runners:
        grid.add_column(runner, justify="right")
    for row in zip(*columns, strict=True):
        grid.add_row(row[0].benchmark.name, *map(cell, row))
    for family in dict.fromkeys(each.benchmark.family for each in results if "." in each.benchmark.name):
        means = (mean_cell([each for each in column if each.benchmark.family == family]) for column in columns)
        grid.add_row(f"{family}, as one", *means, style="italic")
    grid.add_row("geometric mean", *map(mean_cell, columns), style="bold")
    return grid


def cell(result: Result) -> str:
    if result.problem:
        return f"[red]{result.problem}"
    if result.runner != BASELINE:
        figure = f"{result.speed_up:.2f}x"
    else:
        figure = f"{result.seconds:.2f} s" if result.seconds >= 1 else f"{result.seconds * 1000:.3g} ms"
    return f"{figure} [dim]{result.peak_megabytes:4.0f} MB"


def mean_cell(results: list[Result]) -> str:
    families = defaultdict(list)
    for result in results:
        if result.speed_up is None:
            return "[red]incomplete"
        families[result.benchmark.family].append(result.speed_up)
    return f"{geometric_mean(map(geometric_mean, families.values())):.2f}x" + "\N{NO-BREAK SPACE}" * 8
