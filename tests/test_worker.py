"""Whatever becomes of the worker, the program carries on. The worker leaves no trace."""

import sys
import time
import uuid

import pytest
from programs._workers import PATIENCE, workers
from running import TESTS, WAGER, run

PRELUDE = f"""
import resource, signal, sys
sys.path.insert(0, {str(TESTS / "programs")!r})
from _workers import *
"""
RIGHT = str(sum(i % 7 for i in range(30000)))


@pytest.fixture
def mark():
    return uuid.uuid4().hex


@pytest.fixture
def watched(write, mark):
    def watched(source, *options, **settings):
        program = write(PRELUDE + source)
        outcome = run(*WAGER, "--no-cache", "--report", *options, program, env={"TEST_MARK": mark}, **settings)
        assert (outcome.code, outcome.stderr) == (0, "")
        return outcome

    return watched


def assert_no_worker_is_left(mark):
    deadline = time.monotonic() + PATIENCE
    while workers(mark):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    "harm",
    [
        "os.kill(worker, signal.SIGKILL)",
        "run_until_compiled(first); os.kill(worker, signal.SIGSTOP); runtime('supplier').LONGEST_COMPILATION = 2",
        "resource.prlimit(worker, resource.RLIMIT_DATA, (1 << 20, 1 << 20))",
    ],
    ids=["killed", "hung", "out of memory"],
)
def test_a_lost_worker_is_replaced(watched, mark, harm):
    outcome = watched(f"""
first = new_loop()  # Kept, so that no later code object has its address.
run_until(first, workers)
worker = workers()[0]
{harm}
known, loops = planner(), []
for step in range(1, 200, 7):
    loops.append(loop := new_loop(step))
    run_until(loop, lambda: getattr(known.profiles.get(id(loop.__code__)), "history", None))
    if known.profiles[id(loop.__code__)].units:
        break
run_until(loop, lambda: worker not in workers())
print(run_until_compiled(loop))
""")
    assert outcome.stdout.split() == [RIGHT]
    assert_no_worker_is_left(mark)


def test_workers_that_keep_dying_end_compilation(watched):
    outcome = watched("""
def has_given_up(known=planner()):
    for worker in workers():
        os.kill(worker, signal.SIGKILL)
    return known.trouble

print(run_until(new_loop(), has_given_up))
""")
    assert outcome.stdout.split() == [RIGHT]
    assert outcome.section("Not compiled")[0] == "anything more: the compiler's process keeps ending"


@pytest.mark.parametrize(
    "ending", ["pass", "os._exit(0)", "os.kill(os.getpid(), signal.SIGKILL)", "os.execv('/bin/true', ['true'])"]
)
def test_even_a_stuck_worker_ends_with_the_program_and_holds_no_pipe(write, mark, ending):
    source = f"""
run_until_compiled(new_loop())
(worker,) = workers()
os.kill(worker, signal.SIGSTOP)
print(*(os.readlink(f"/proc/{{worker}}/fd/{{name}}") for name in os.listdir(f"/proc/{{worker}}/fd")))
print(*(os.readlink(f"/proc/self/fd/{{number}}") for number in (0, 1, 2)), flush=True)
{ending}
"""
    held, ours = run(*WAGER, "--no-cache", write(PRELUDE + source), env={"TEST_MARK": mark}).stdout.splitlines()
    assert "pipe" in ours and set(held.split()).isdisjoint(ours.split())
    assert_no_worker_is_left(mark)


def test_an_idle_worker_is_ended(watched):
    watched("""
runtime("supplier").LONGEST_IDLE = 0.2
loop = new_loop()
run_until_compiled(loop)
run_until(lambda: time.sleep(0.01), lambda: not workers())  # A busy program would keep it polishing.
run_until_compiled(new_loop(2))
""")


def test_the_worker_imports_nothing_from_the_current_folder(watched, write, tmp_path):
    for name in ("llvmlite", "fcntl", "dataclasses", "sitecustomize"):
        write("raise SystemExit('the wrong module')", f"current/{name}.py")
    assert watched("print(run_until_compiled(new_loop()))", cwd=tmp_path / "current").stdout.split() == [RIGHT]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_are_accelerated_by_a_few_workers(write, mark, tmp_path, method):
    source = f"""
import multiprocessing

def child(number):
    loop, counts, known = new_loop(), [0], planner()
    result = run_until(loop, lambda: counts.append(len(workers())) or is_compiled(loop, known))
    return result, max(counts)

if __name__ == "__main__":
    with multiprocessing.get_context({method!r}).Pool(6, maxtasksperchild=1) as pool:
        results, counts = zip(*pool.map(child, range(6), 1))
    print(*set(results), 0 < max(counts) <= runtime("supplier").MOST_WORKERS)
"""
    outcome = run(*WAGER, write(PRELUDE + source), env={"TEST_MARK": mark, "XDG_CACHE_HOME": str(tmp_path)})
    assert (outcome.stdout.split(), outcome.stderr) == ([RIGHT, "True"], "")
    assert_no_worker_is_left(mark)


def test_a_worker_is_given_up_for_a_process_that_needs_one(watched):
    outcome = watched("""
runtime("supplier").LONGEST_IDLE = 1000
del planner().supplier._turns[1:]
run_until_compiled(new_loop())
if not os.fork():
    print(run_until_compiled(new_loop(8)), flush=True)
    os._exit(0)
os.wait()
""")
    assert outcome.stdout.split() == [RIGHT]


def test_code_and_feedback_are_freed_with_their_functions(watched):
    outcome = watched(
        """
sizes, planner().options.report = [], False
for batch in range(4):
    for _ in range(100):
        space = {}
        exec("def twice(n):\\n    return n * 2.5", space)
        [space["twice"](n) for n in range(4)]
        space.clear()
    sizes.append((runtime("loader").Mapping.total_length, len(planner().profiles)))
alive = [each.name for each in list(planner().profiles.values()) if each.code()]
print(sizes[-1][0] < 2 * sizes[0][0], sizes[-1][1] <= 2 * len(alive) + 80 and alive.count("twice") < 3)
""",
        "--eager",
    )
    assert outcome.stdout.split() == ["True", "True"]


def test_past_the_limit_on_machine_code_the_report_says_so(watched):
    outcome = watched('runtime("compilations").MOST_CODE_BYTES = 0\nprint(new_loop()())', "--eager")
    assert outcome.stdout.split() == [RIGHT]
    assert any("loop: the limit of 0 MiB of machine code" in line for line in outcome.section("Not compiled"))


def test_code_that_does_not_pay_is_taken_out(watched):
    outcome = watched("""
def tiny(n):
    return abs(n)

def is_out(known=planner()):
    units = [unit for unit in list(known.units.values()) if unit.profiles[0].name == "tiny"]
    return units and (units[0].is_closed or (sys.version_info < (3, 12) and not known.hooks.has_global_hook))

runtime("compilations").LEAST_SAVING = 0
run_until(lambda: sum(map(tiny, range(20000))), is_out)
""")
    assert any(" tiny: compiled" in line for line in outcome.section("Compiled"))
    assert sys.version_info < (3, 12) or any("did not pay" in line for line in outcome.section("Compiled"))


def test_the_stubs_that_busy_code_calls_are_polished_first(watched):
    outcome = watched("""
def look_up(table={(i, i): i for i in range(50)}, keys=[(i, i) for i in range(50)] * 200):
    total = 0
    for key in keys:
        total += table[key] * 3 % 7 + (table[key] ^ total) % 5 if total else id(key) * 0 + 1
    return total

runtime("polishing").IDLE_IN_FIRST_RUN = 999
run_until(look_up, lambda known=planner(): known.stubs and "find_object_in_dict" in known.stubs.polished)
print(planner().stubs.is_draft)
""")
    assert outcome.stdout == "True\n"


def test_polishing_only_cold_stubs_does_no_harm(watched):
    outcome = watched("""
known = planner()
run_until(new_loop(), lambda: known.stubs)
done = []

def ask_once():
    if not done and known.supplier.is_free(True):
        done.append(known.polishing._polish_stubs(known.stubs, "leave;"))

known.polishing.advance = ask_once
run_until(new_loop(), lambda: done and known.supplier.is_free(True))
print(run_until_compiled(new_loop()), known.trouble)
""")
    assert outcome.stdout.split() == [RIGHT, "None"]


def test_functions_are_entered_while_the_collector_is_off(watched):
    outcome = watched("""
import gc

def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

gc.disable()
young = [[] for _ in range(400_000)]
print(run_until(lambda: fibonacci(15), lambda known=planner(): is_compiled(fibonacci, known)))
""")
    assert outcome.stdout == "610\n"


def test_a_program_that_clears_its_exit_handlers_still_ends(write, mark):
    source = """
import atexit

class Last:
    def __del__(self, clock=time.monotonic):
        deadline = clock() + 0.3
        while clock() < deadline:
            pass

last = Last()
print(run_until_compiled(new_loop()))
atexit._clear()
"""
    outcome = run(*WAGER, write(PRELUDE + source), env={"TEST_MARK": mark})
    assert (outcome.code, outcome.stdout.split()) == (0, [RIGHT])
    assert_no_worker_is_left(mark)


def test_a_tracer_that_starts_under_a_logged_frame_gets_no_opcode_events(watched):
    outcome = watched("""
known, events = planner(), set()
run_until_compiled(new_loop())

def tracer(frame, event, argument):
    events.add(event)
    return tracer

def attach():
    events.add(str(sys._getframe(1).f_trace_opcodes))
    sys._getframe(1).f_trace = tracer
    sys.settrace(tracer)

def logged():
    profile = known.profile_for(logged.__code__)
    while not sum(map(profile.count, profile.sites)):
        known.scout.start_log(profile)
        known.hooks.set_global_hook(False)
        known.hooks.refresh()
        for turn in range(3):
            pass
    attach()
    sys.settrace(None)

logged()
print(*sorted(events))
""")
    assert outcome.stdout.split() == ["False", "line"]
