import shutil
import sysconfig
from pathlib import Path

import pytest
from running import PYTHON, ROOT, run


def test_checked_in_layout_matches_the_headers():
    if not shutil.which("cc") or not Path(sysconfig.get_path("include"), "internal").is_dir():
        pytest.skip("needs a C compiler and CPython's headers")
    checked = run(*PYTHON, ROOT / "tools/generate_layout.py", "--check")
    assert checked.code == 0, checked.stderr
