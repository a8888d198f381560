"""Docutils turns reStructuredText into HTML."""

import sys
import zlib

from docutils.core import publish_parts

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
SECTION = """
Part {n}
==========

Some *light* and **heavy** words, ``code``, and a note [#n{n}]_.

* first of {n}
* second

  1. nested

:field: value {n}

===== =====
name  value
===== =====
n     {n}
===== =====

.. note:: Take care.

.. [#n{n}] The note.
"""

check = 0
for turn in range(round(90 * SCALE)):
    text = "".join(SECTION.format(n=turn + n) for n in range(25))
    check = zlib.crc32(publish_parts(text, writer="html5")["body"].encode(), check)
print(check)
