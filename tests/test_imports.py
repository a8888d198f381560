"""What import-linter's contracts cannot check."""

from running import ROOT

SOURCE = ROOT / "src/wager"


def test_only_cpython_knows_the_version():
    outside = [path for path in SOURCE.rglob("*.py") if SOURCE / "cpython" not in path.parents]
    assert [path for path in outside if b"version_info" in path.read_bytes()] == []
