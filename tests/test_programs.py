"""Small programs that lead compiled code to the edges of each fast path."""

import pytest
from running import TESTS, compare

PROGRAMS = sorted((TESTS / "programs").glob("[!_]*.py"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_program_behaves_as_under_python(program):
    outcome = compare(program, env={"PYTHONMALLOC": "debug"} if program.stem == "fresh_containers" else {})
    assert (outcome.code, outcome.stderr) == (0, ""), "the program must reach its end"
    assert outcome.entries(program)
