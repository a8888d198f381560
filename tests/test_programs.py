"""Small programs that lead compiled code to the edges of each fast path."""

import re

import pytest
from running import TESTS, compare

from wager.compiler import pipeline  # noqa: F401
from wager.compiler.frontend.builtins import FAST_PATHS

PROGRAMS = sorted((TESTS / "programs").glob("[!_]*.py"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_program_behaves_as_under_python(program):
    outcome = compare(program, env={"PYTHONMALLOC": "debug"} if program.stem == "fresh_containers" else {})
    assert (outcome.code, outcome.stderr) == (0, ""), "the program must reach its end"
    assert outcome.entries(program)


def test_some_program_names_each_fast_path():
    words = {word for program in PROGRAMS for word in re.findall(r"\w+", program.read_text())}
    assert len(FAST_PATHS) > 100 and [name for name in FAST_PATHS if name.split(".")[-1] not in words] == []
