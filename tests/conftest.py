import os
import signal
import tempfile

import pytest


def pytest_configure(config):
    """One empty cache for the whole run. The workers of pytest-xdist start later, and inherit it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would pass on that it is ignored.
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="wager-tests-", ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        os.environ["XDG_CACHE_HOME"] = folder.name


@pytest.fixture
def write(tmp_path):
    def write(source, name="program.py"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source if isinstance(source, bytes) else source.encode())
        return path

    return write
