"""TOML Kit parses, edits and writes a configuration."""

import sys
import zlib

import tomlkit

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
TABLE = """
[server.node{n}]  # a comment
name = "node \\"{n}\\""
ports = [80, 443, {n}]
limits = {{ load = 0.75, enabled = true }}
since = 2020-05-17T07:32:00Z
"""

check = 0
for turn in range(round(420 * SCALE)):
    document = tomlkit.parse("".join(TABLE.format(n=n) for n in range(40)))
    for node in document["server"].values():
        node["ports"].append(turn)
    check = zlib.crc32(tomlkit.dumps(document).encode(), check)
print(check)
