"""Each way of switching wager on, and off."""

import sys

import pytest
from running import PYTHON, WAGER, run

# Its timing does not matter: `spin` goes on until its loop has been entered as compiled code, or for long enough.
SPIN = """
import gc, sys, time

def work(n):
    total = 0
    for i in range(n):
        total += i * i % 7
    return total

def other(n):
    return sum(i ^ 5 for i in range(n))

def entries(function):
    boot = sys.modules.get("wager.runtime.boot")
    profiles = [planner.profiles.get(id(function.__code__)) for planner in filter(None, boot._planners if boot else ())]
    return sum(getattr(unit, "entries", 0) for profile in filter(None, profiles) for _, unit in profile.history)

def spin(seconds=60):
    before, deadline = entries(work), time.monotonic() + seconds
    while entries(work) == before and time.monotonic() < deadline:
        assert work(20000) == 39998 and other(5000)
    return entries(work) > before
"""


@pytest.fixture
def says(write, tmp_path):
    write(SPIN, "spinning.py")

    def says(source, command=PYTHON, **variables):
        outcome = run(*command, write("from spinning import *\n" + source), env=variables, cwd=tmp_path)
        assert outcome.code == 0, outcome.stderr
        return outcome.stdout.split()

    return says


def test_variable(says):
    assert says("print(spin())", WAGER="1") == ["True"]


def test_variable_with_another_command(write, tmp_path):
    write(SPIN + "def test_it(): assert spin()", "test_spinning.py")
    outcome = run(
        *PYTHON, "-m", "pytest", "-p", "no:xdist", cwd=tmp_path, env={"WAGER": "1", "WAGER_OPTIONS": "--report"}
    )
    assert outcome.code == 0 and outcome.entries(tmp_path / "test_spinning.py")


def test_off_imports_nothing(says):
    assert says("print([name for name in sys.modules if 'wager' in name and 'editable' not in name])") == ["[]"]


def test_enable_and_disable(says):
    source = """
import os, wager
for switch in wager.enable, wager.disable, wager.enable:
    switch()
    print(spin(0.3 if switch is wager.disable else 60), os.environ.get("WAGER"))
"""
    assert says(source) == ["True", "1", "False", "None", "True", "1"]


def test_enable_from_a_thread_that_then_ends(says):
    source = "import threading, wager; thread = threading.Thread(target=wager.enable); thread.start(); thread.join()"
    assert says(source + "\nprint(spin())") == ["True"]


@pytest.mark.parametrize("command", [PYTHON, WAGER])
def test_zero_always_wins(says, command):
    source = "import wager; wager.enable(); print(wager.jit(work) is work, 'wager.runtime.planner' in sys.modules)"
    assert says(source, command, WAGER="0") == ["True", "False"]


def test_jit_compiles_only_its_function(says):
    source = "import os, wager; print(wager.jit(work) is work, spin(), spin(), entries(other), 'WAGER' in os.environ)"
    assert says(source) == ["True", "True", "True", "0", "False"]


def test_jit_refuses_what_is_not_a_function():
    outcome = run(*PYTHON, "-c", "import wager; wager.jit(len)")
    assert "TypeError: wager.jit takes a function written in Python, not 'builtin_function_or_method'" in outcome.stderr


def test_ipython(says, tmp_path):
    source = """
from IPython import InteractiveShell
shell = InteractiveShell.instance()
for cell in "%load_ext wager", open("spinning.py").read(), "print(spin())", "%unload_ext wager", "print(spin(0.3))":
    shell.run_cell(cell).raise_error()
"""
    assert says(source, IPYTHONDIR=str(tmp_path)) == ["True", "False"]


POOLS = {
    "multiprocessing": """import multiprocessing
    with multiprocessing.get_context("spawn").Pool(2) as pool: print(*pool.map(spin, [60, 60]))""",
    "futures": """from concurrent.futures import ProcessPoolExecutor
    with ProcessPoolExecutor(2) as pool: print(*pool.map(spin, [60, 60]))""",
    "dask": """from distributed import Client
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        print(*client.run(spin).values())""",
}


@pytest.mark.parametrize("pool", POOLS)
def test_workers_are_accelerated_and_fill_the_cache(says, tmp_path, pool):
    source = f"if __name__ == '__main__':\n    import wager; wager.enable()\n    {POOLS[pool]}"
    assert says(source, XDG_CACHE_HOME=str(tmp_path / "cache")) == ["True", "True"]
    assert len(list((tmp_path / "cache/wager").iterdir())) > 1


def test_help_and_version():
    assert run(*WAGER, "--version").stdout.split()[::2] == ["wager", "Python"]
    text = run(*WAGER, "--help").stdout
    assert "--report=FILE" in text and f"usage: {sys.executable}" in text
