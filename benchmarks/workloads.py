"""The workloads that the driver repeats: pyperformance's, with its default parameters, and the kernels.

pyperformance's entry points mostly return only a time, so these call the functions under them to get a result to
check. Every call of a workload starts from the same state and gives the same result. This file runs under PyPy 3.9 too.
"""

from __future__ import annotations

import copy
import importlib
import importlib.util
import io
import os
import re
import sys
import time
from array import array
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

FOR_NUMBA = ("kernels", "element_loops")


class Workload(NamedTuple):
    run: Callable[[], Any]
    describe: Callable[[Any], Any] = repr  # turns a result into plain data, outside the timed part


def load_pyperformance(name: str) -> Any:
    # The benchmarks need only pyperf's clock, and importing the real one would add to every process's time and memory.
    sys.modules["pyperf"] = SimpleNamespace(perf_counter=time.perf_counter)
    spec = importlib.util.find_spec("pyperformance")
    if spec is None:
        sys.exit("pyperformance is not installed: pip install -e '.[bench]', or name its folder with --packages")
    sys.path.insert(0, os.path.join(os.path.dirname(spec.origin), "data-files", "benchmarks", f"bm_{name}"))
    return importlib.import_module("run_benchmark")


def open_data(bm: Any, name: str) -> io.BufferedReader:
    return open(os.path.join(os.path.dirname(bm.__file__), "data", name), "rb")


def barnes_hut() -> Workload:
    bm = load_pyperformance("barnes_hut")

    def run() -> float:
        particles = bm.create_deterministic_galaxy(bm.DEFAULT_PARTICLES, 500.0, 400.0)
        for _ in range(bm.DEFAULT_ITERATIONS):
            bm.advance_system(particles, bm.DEFAULT_THETA, bm.TIME_STEP, 1000, 800)
        return bm.calculate_system_energy(particles)

    return Workload(run)


def chaos() -> Workload:
    bm = load_pyperformance("chaos")
    calls, images = [], []
    bm.write_ppm = lambda image, filename: images.append(image)
    options = SimpleNamespace(
        thickness=bm.DEFAULT_THICKNESS,
        width=bm.DEFAULT_WIDTH,
        height=bm.DEFAULT_HEIGHT,
        iterations=bm.DEFAULT_ITERATIONS,
        rng_seed=bm.DEFAULT_RNG_SEED,
        filename="unused",
    )
    bm.main(SimpleNamespace(metadata={}, bench_func=lambda name, *call: calls.append(call)), options)
    create_image, *arguments = calls[0]

    def run() -> list[list[int]]:
        create_image(*arguments)
        return images.pop()

    return Workload(run)


def crypto_pyaes() -> Workload:
    bm = load_pyperformance("crypto_pyaes")

    def run() -> tuple[bytes, bytes]:
        ciphertext = bm.pyaes.AESModeOfOperationCTR(bm.KEY).encrypt(bm.CLEARTEXT)
        return ciphertext, bm.pyaes.AESModeOfOperationCTR(bm.KEY).decrypt(ciphertext)

    return Workload(run)


def deltablue() -> Workload:
    bm = load_pyperformance("deltablue")
    bm.print = sys.exit  # it checks its own answers, but only prints when one is wrong

    def run() -> int:
        bm.delta_blue(100)
        return bm.planner.current_mark

    return Workload(run)


def fannkuch() -> Workload:
    bm = load_pyperformance("fannkuch")
    return Workload(lambda: bm.fannkuch(bm.DEFAULT_ARG))


def float_points() -> Workload:
    bm = load_pyperformance("float")
    return Workload(lambda: bm.benchmark(bm.POINTS))


def go() -> Workload:
    bm = load_pyperformance("go")

    def run() -> tuple[int, int, int]:
        bm.MOVES = bm.TIMESTAMP = 0
        return bm.versus_cpu(), bm.MOVES, bm.TIMESTAMP

    return Workload(run)


def hexiom() -> Workload:
    bm = load_pyperformance("hexiom")
    board = bm.LEVELS[bm.DEFAULT_LEVEL][0].strip()

    def run() -> str:
        output = io.StringIO()
        bm.solve_file(board, bm.Done.FIRST_STRATEGY, bm.DESCENDING, output)
        return output.getvalue()

    return Workload(run)


def meteor_contest() -> Workload:
    bm = load_pyperformance("meteor_contest")
    board, cell_indices, pieces = bm.get_puzzle(bm.WIDTH, bm.HEIGHT)
    footprints = bm.get_footprints(board, cell_indices, pieces)
    neighbours = bm.get_senh(board, cell_indices)

    def run() -> list[str]:
        solutions: list[str] = []
        free, pieces_left = frozenset(range(len(board))), list(range(len(pieces)))
        bm.solve(bm.SOLVE_ARG, 0, free, [-1] * len(board), pieces_left, solutions, footprints, neighbours)
        return solutions

    return Workload(run)


def nbody() -> Workload:
    bm = load_pyperformance("nbody")
    bm.offset_momentum(bm.BODIES[bm.DEFAULT_REFERENCE])
    start = copy.deepcopy(bm.SYSTEM)

    def run() -> tuple[float, float]:
        for body, original in zip(bm.SYSTEM, start):
            body[0][:], body[1][:] = original[:2]
        before = bm.report_energy()
        bm.advance(0.01, bm.DEFAULT_ITERATIONS)
        return before, bm.report_energy()

    return Workload(run)


def nqueens() -> Workload:
    bm = load_pyperformance("nqueens")
    return Workload(lambda: list(bm.n_queens(8)))


def pyflate() -> Workload:
    bm = load_pyperformance("pyflate")

    def run() -> bytes:
        with open_data(bm, "interpreter.tar.bz2") as file:
            field = bm.RBitfield(file)
            field.readbits(16)  # the magic number
            return bm.bzip2_main(field)

    return Workload(run)


def raytrace() -> Workload:
    bm = load_pyperformance("raytrace")
    images = []
    bm.Canvas.write_ppm = lambda canvas, filename: images.append(canvas.bytes)

    def run() -> array:
        bm.bench_raytrace(1, bm.DEFAULT_WIDTH, bm.DEFAULT_HEIGHT, "unused")
        return images.pop()

    return Workload(run, list)


def richards() -> Workload:
    bm = load_pyperformance("richards")

    def run() -> tuple[bool, int, int]:
        bm.taskWorkArea.taskList = None  # or every call would also walk the tasks of all earlier calls
        return bm.Richards().run(1), bm.taskWorkArea.holdCount, bm.taskWorkArea.qpktCount

    return Workload(run)


def scimark_fft() -> Workload:
    bm = load_pyperformance("scimark")
    _, size, cycles = bm.BENCHMARKS["fft"]
    signal = bm.Random(7).RandomVector(2 * size)

    def run() -> array:
        data = bm.copy_vector(signal)
        for _ in range(cycles):
            bm.FFT_transform(2 * size, data)
            bm.FFT_inverse(2 * size, data)
        return data

    return Workload(run, list)


def scimark_lu() -> Workload:
    bm = load_pyperformance("scimark")
    _, size = bm.BENCHMARKS["lu"]
    matrix = bm.Random(7).RandomMatrix(bm.ArrayList(size, size))
    factors, pivots = bm.ArrayList(size, size), array("i", [0]) * size

    def run() -> list[array]:
        bm.LU(factors, matrix, pivots)
        return factors.data

    return Workload(run, lambda rows: [list(row) for row in rows])


def scimark_monte_carlo() -> Workload:
    bm = load_pyperformance("scimark")
    _, samples = bm.BENCHMARKS["monte_carlo"]
    return Workload(lambda: bm.MonteCarlo(samples))


def scimark_sor() -> Workload:
    bm = load_pyperformance("scimark")
    _, size, cycles, grid_type = bm.BENCHMARKS["sor"]

    def run() -> array:
        grid = grid_type(size, size)
        grid[1, 0] = 1.0  # pyperformance's grid is all zeros, which would leave nothing to check
        bm.SOR_execute(1.25, grid, cycles, grid_type)
        return grid.data

    return Workload(run, list)


def scimark_sparse_mat_mult() -> Workload:
    bm = load_pyperformance("scimark")
    build, *sizes = bm.BENCHMARKS["sparse_mat_mult"]
    multiply = bm.SparseCompRow_matmult
    bm.SparseCompRow_matmult = lambda *arguments: arguments
    size, _, values, rows, columns, vector, _ = build(1, *sizes)
    # pyperformance's matrix and vector are all zeros, which would leave nothing to check.
    values, vector = bm.Random(7).RandomVector(len(values)), bm.Random(8).RandomVector(len(vector))

    def run() -> array:
        product = array("d", [0]) * size
        multiply(size, product, values, rows, columns, vector, 1)
        return product

    return Workload(run, list)


def spectral_norm() -> Workload:
    bm = load_pyperformance("spectral_norm")

    def run() -> list[float]:
        vector = [1] * bm.DEFAULT_N
        for _ in range(20):
            vector = bm.eval_AtA_times_u(vector)
        return vector

    return Workload(run)


def comprehensions() -> Workload:
    bm = load_pyperformance("comprehensions")
    widgets = bm.make_some_widgets()
    return Workload(lambda: bm.WidgetTray(1, widgets), lambda tray: [each.widget_id for each in tray.sorted_widgets])


def coroutines() -> Workload:
    bm = load_pyperformance("coroutines")

    def run() -> int:
        coroutine = bm.fibonacci(25)
        try:
            while True:
                coroutine.send(None)
        except StopIteration as stop:
            return stop.value

    return Workload(run)


def deepcopy() -> Workload:
    bm = load_pyperformance("deepcopy")
    copies = []
    bm.copy = SimpleNamespace(deepcopy=lambda value: copies.append(copy.deepcopy(value)))

    def run() -> list[object]:
        copies.clear()
        bm.benchmark(1)
        return copies

    return Workload(run)


def generators() -> Workload:
    tree = load_pyperformance("generators").tree(range(100_000))

    def run() -> int:
        total = 0
        for value in tree:
            total += value
        return total

    return Workload(run)


def html5lib() -> Workload:
    bm = load_pyperformance("html5lib")
    with open_data(bm, "w3_tr_html5.html") as file:
        page = file.read()
    return Workload(
        lambda: bm.html5lib.parse(io.BytesIO(page)),
        lambda root: [(node.text, node.tail, node.attrib, len(node)) for node in root.iter()],
    )


def pprint() -> Workload:
    bm = load_pyperformance("pprint")
    return Workload(lambda: bm.p.pformat(bm.printable))


def regex_compile() -> Workload:
    regexes = load_pyperformance("regex_compile").capture_regexes()

    def run() -> list[re.Pattern]:
        patterns = []
        for regex, flags in regexes:
            re.purge()
            patterns.append(re.compile(regex, flags))
        return patterns

    sample = 'Python, Perl & Tcl: <a href="/x?y=12">ab-cd</a> '
    return Workload(run, lambda patterns: [(pattern.groups, pattern.findall(sample)) for pattern in patterns])


def sqlglot_v2() -> Workload:
    bm = load_pyperformance("sqlglot_v2")
    return Workload(lambda: bm.parse_one(bm.SQL), lambda tree: tree.sql())


def mandelbrot() -> Workload:
    kernel = importlib.import_module("kernels.mandelbrot")
    return Workload(lambda: kernel.mandelbrot(kernel.SIZE, kernel.MAX_ITERATIONS))


def fibonacci() -> Workload:
    kernel = importlib.import_module("kernels.fibonacci")
    return Workload(lambda: kernel.fibonacci(kernel.N))


def loops(module: str, names: str) -> dict[str, Callable[[], Workload]]:
    def load(name: str) -> Workload:
        kernels = importlib.import_module(f"kernels.{module}")
        arguments = kernels.arguments(name)
        return Workload(lambda: getattr(kernels, name)(*arguments), bytes if module == "element_loops" else repr)

    return {name: partial(load, name) for name in names.split()}


SUITES: dict[str, dict[str, Callable[[], Workload]]] = {
    "core": {
        "barnes_hut": barnes_hut,
        "chaos": chaos,
        "crypto_pyaes": crypto_pyaes,
        "deltablue": deltablue,
        "fannkuch": fannkuch,
        "float": float_points,
        "go": go,
        "hexiom": hexiom,
        "meteor_contest": meteor_contest,
        "nbody": nbody,
        "nqueens": nqueens,
        "pyflate": pyflate,
        "raytrace": raytrace,
        "richards": richards,
        "scimark.fft": scimark_fft,
        "scimark.lu": scimark_lu,
        "scimark.monte_carlo": scimark_monte_carlo,
        "scimark.sor": scimark_sor,
        "scimark.sparse_mat_mult": scimark_sparse_mat_mult,
        "spectral_norm": spectral_norm,
    },
    "apps": {
        "comprehensions": comprehensions,
        "coroutines": coroutines,
        "deepcopy": deepcopy,
        "generators": generators,
        "html5lib": html5lib,
        "pprint": pprint,
        "regex_compile": regex_compile,
        "sqlglot_v2": sqlglot_v2,
    },
    "kernels": {"mandelbrot": mandelbrot, "fibonacci": fibonacci},
    "element_loops": loops("element_loops", "stencil histogram edit_table matrix_product prefix_sum"),
    "word_loops": loops("word_loops", "fnv1a splitmix xoshiro pcg"),
}
