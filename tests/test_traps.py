"""Programs that each set a trap for a JIT."""

import pytest
from running import PYTHON, TESTS, WAGER, assert_same, run

TRAPS = sorted((TESTS / "traps").glob("*.py"))

# The loop goes on until wager has had time to compile it, but what it prints does not depend on how long that is.
LONG_LOOP = """
import sys, time

def collatz(n):
    steps = 0
    while n != 1:
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    return steps

results, deadline = set(), time.monotonic() + float(sys.argv[1])
while not results or time.monotonic() < deadline:
    results.add(sum(map(collatz, range(1, 500))))
print(results, collatz(2**63 - 1), collatz(27.0))
"""


@pytest.mark.parametrize("trap", TRAPS, ids=lambda path: path.stem)
def test_trap_by_default_and_eagerly(trap):
    expected = run(*PYTHON, trap)
    assert_same(run(*WAGER, trap), expected)
    eager = run(*WAGER, "--report", "--eager", trap)
    assert_same(eager, expected)
    assert eager.entries(trap)


def test_hot_code_is_found_and_compiled_by_default(write):
    program = write(LONG_LOOP)
    expected = run(*PYTHON, program, "0")
    for seconds in ("1", "4", "30"):
        outcome = run(*WAGER, "--report", program, seconds)
        assert_same(outcome, expected)
        if outcome.entries(program, "collatz"):
            return
    pytest.fail(f"nothing was compiled:\n{outcome.report}")
