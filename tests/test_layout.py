import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from running import PYTHON, ROOT, run


def test_checked_in_layout_matches_the_headers():
    if not shutil.which("cc") or not Path(sysconfig.get_path("include"), "internal").is_dir():
        pytest.skip("needs a C compiler and CPython's headers")
    generated = run(*PYTHON, ROOT / "tools/generate_layout.py")
    assert generated.code == 0, generated.stderr
    assert generated.stdout == (ROOT / "src/wager/cpython/layout_{}{}.py".format(*sys.version_info)).read_text()
