"""The packages depend on each other in one direction only."""

import ast

import pytest
from running import ROOT

SOURCE = ROOT / "src/wager"


def imports_of(package):
    for path in (SOURCE / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("package", "allowed"),
    [
        ("cpython", []),
        ("snapshot", ["cpython"]),
        ("compiler", ["cpython", "snapshot"]),
        ("compiler/ir", []),
        ("compiler/passes", ["compiler/ir"]),
        ("runtime", ["cpython", "snapshot", "report"]),
        ("report", ["runtime", "snapshot"]),
    ],
)
def test_package_imports_only_what_it_may(package, allowed):
    prefixes = tuple(f"wager.{name.replace('/', '.')}." for name in (package, *allowed))
    ours = {name for name in imports_of(package) if name.startswith("wager.")}
    assert ours
    assert {name for name in ours if not name.startswith(prefixes)} == set()


@pytest.mark.parametrize("package", ["cpython", "snapshot", "runtime", "report"])
def test_llvm_stays_out_of_the_programs_process(package):
    assert not [name for name in imports_of(package) if name.startswith("llvmlite")]


def test_only_cpython_knows_the_version():
    outside = [path for path in SOURCE.rglob("*.py") if SOURCE / "cpython" not in path.parents]
    assert [path for path in outside if b"version_info" in path.read_bytes()] == []
