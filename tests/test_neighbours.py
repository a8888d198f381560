"""Debuggers, profilers and other tools that look inside the interpreter work as they do without wager."""

import signal
import subprocess

import pytest
from running import TIMEOUT, WAGER, compare

WARM = """
def double(n):
    return n * 2

def work(count, hook=int):
    total = 0
    for i in range(count):
        total += double(i)
        if i == 7:
            hook()
    return total

for _ in range(5):
    work(20)
"""

USES = {
    "cProfile": """
import cProfile, pstats
profiler = cProfile.Profile()
work(20, profiler.enable)
work(20)
profiler.disable()
print(sorted((place[2], counts[0]) for place, counts in pstats.Stats(profiler).stats.items() if place[0] == __file__))
""",
    "faulthandler": """
import faulthandler
work(20, lambda: faulthandler.dump_traceback(sys.stdout, all_threads=False))
""",
    "tracemalloc": """
import tracemalloc
def keep(count):
    kept = []
    for i in range(count):
        len(str(i))
        kept.append(b"x" * (100_000 + i))
    return kept
keep(9), keep(9), keep(9)
tracemalloc.start()
kept = keep(50)
top = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, __file__)]).statistics("lineno")[0]
print(top.traceback, top.size // 1_000_000)
""",
    "asyncio": """
import asyncio
async def task(name):
    for i in range(20):
        await asyncio.sleep(0)
        print(name, work(i))
async def main():
    await asyncio.gather(task("a"), task("b"))
asyncio.run(main())
""",
    "threads": """
from concurrent.futures import ThreadPoolExecutor
sys.setswitchinterval(1e-5)
with ThreadPoolExecutor(4) as pool:
    print(list(pool.map(work, range(100_000, 100_008))))
""",
    "gevent": """
import gevent
def items(name):
    for i in range(12):
        yield work(20, gevent.sleep) + i
def task(name):
    for item in items(name):
        print(name, item, sys._getframe().f_code.co_name)
gevent.joinall([gevent.spawn(task, name) for name in "abc"], raise_error=True)
""",
    "coverage": """
import coverage
measure = coverage.Coverage(data_file=None, include=__file__)
measure.start()
work(5)
measure.stop()
print(sorted(measure.get_data().lines(__file__)))
""",
    "another frame hook": """
import _testinternalcapi
calls = []
work(12, lambda: _testinternalcapi.set_eval_frame_record(calls))
work(3)
_testinternalcapi.set_eval_frame_default()
print(calls, work(20))
""",
    "subinterpreters": """
interpreters = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
other = interpreters.create()
interpreters.run_string(other, "print(sum(n * n for n in range(1000)), flush=True)")
interpreters.destroy(other)
print(work(20))
""",
}


@pytest.mark.parametrize("name", USES)
def test_neighbour(write, name):
    # Under a tracer nothing is compiled, which saves the time that large imports would take.
    imports, _, use = USES[name].strip().partition("\n")
    program = write(f"import sys\nsys.settrace(lambda *event: None)\n{imports}\nsys.settrace(None)\n{WARM}{use}\n")
    outcome = compare("-u", program)
    assert (outcome.code, outcome.stderr) == (0, "") and outcome.stdout
    assert outcome.entries(program, "work")


def test_pdb_steps_through_a_compiled_frame_and_changes_it(write):
    program = write(WARM + "print(work(12, breakpoint))")
    outcome = compare(
        program, stdin="break double\ncontinue\nclear 1\nwhere\nreturn\nnext\np i, total\n!total = 1000\ncontinue\n"
    )
    assert "-> return n * 2" in outcome.stdout and outcome.entries(program, "work")


@pytest.mark.parametrize("body", ["n = (n + 1) % 7", "n = spin(n)", "for n in forever(): pass"])
def test_ctrl_c_stops_a_compiled_loop(write, body):
    source = f"""
def spin(n):
    while limit:
        n ^= 1
    return n

def forever():
    yield 1
    while limit:
        yield 1

def loop(turns):
    n = 0
    while limit or (turns := turns - 1):
        {body}

limit = 0
loop(9), loop(9), loop(9)
limit = 1
print("ready", flush=True)
loop(9)
"""
    command = [*WAGER, "--eager", "--report", write(source)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.send_signal(signal.SIGINT)
        stderr = process.communicate(timeout=TIMEOUT)[1]
    assert "KeyboardInterrupt" in stderr and " loop: compiled" in stderr
