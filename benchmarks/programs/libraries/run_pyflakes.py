"""pyflakes checks modules of the standard library."""

import ast
import sys
import sysconfig
from pathlib import Path

from pyflakes.checker import Checker

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0

FILES = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))

for path in (FILES * 100)[: round(500 * SCALE)]:
    print(path.name, len(Checker(ast.parse(path.read_bytes())).messages))
