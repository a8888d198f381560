"""A short seeded run of the differential fuzzer."""

import pytest
from fuzzing.campaign import fuzz


@pytest.mark.parametrize(("options", "allocator"), [((), "debug"), (("--force-exits",), "pymalloc")])
def test_generated_programs_behave_as_under_python(monkeypatch, options, allocator):
    monkeypatch.setenv("PYTHONMALLOC", allocator)
    passed, compiled = fuzz(30, len(options), options, shrinks=False)
    assert passed == 30 and compiled > 25
