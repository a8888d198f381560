"""Small programs that lead compiled code to the edges of each fast path."""

import pytest
from running import TESTS, compare

from wager.cpython.layout import MONITORING

PROGRAMS = sorted((TESTS / "programs").glob("[!_]*.py"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_program_behaves_as_under_python(program, request):
    if program.stem == "argument_order" and not MONITORING:
        reason = "under a frame hook, CPython 3.11 keeps a caller's arguments until the call ends"
        request.applymarker(pytest.mark.xfail(strict=True, reason=reason))
    outcome = compare(program)
    assert (outcome.code, outcome.stderr) == (0, ""), "the program must reach its end"
    assert outcome.entries(program)
