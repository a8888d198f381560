"""Pygments highlights modules of the standard library."""

import sys
import sysconfig
import zlib
from pathlib import Path

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0

FILES = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))

for path in (FILES * 100)[: round(170 * SCALE)]:
    print(path.name, zlib.crc32(highlight(path.read_bytes(), PythonLexer(), HtmlFormatter()).encode()))
