"""Python-Markdown converts a long document."""

import sys
import zlib

import markdown

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
SECTION = """
## Part {n}

Some *light* and **heavy** words, `code`, a [link](page{n}.html "title") and <b>markup</b> & more.

1. first of {n}
2. second
    * nested _item_
    * another

> A quotation that
> goes on.

| name | value |
|------|-------|
| n    | {n}   |

```python
print({n})
```
"""

check = 0
for turn in range(round(210 * SCALE)):
    text = "".join(SECTION.format(n=turn + n) for n in range(40))
    check = zlib.crc32(markdown.markdown(text, extensions=["tables", "fenced_code", "toc"]).encode(), check)
print(check)
