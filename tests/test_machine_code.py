"""What the optimised machine code of some small loops looks like."""

import json
import platform
import re

import pytest
from running import WAGER, run

SOURCE = """
from array import array

def scale(a, b):
    for i in range(len(a)):
        b[i] = a[i] * 2.5

def offset(a):
    total = 0.0
    for i in range(len(a) - 9):
        total += a[i + 9] * a[i]
    return total

def align(a):
    return (a & ~7) ^ ((a + 8) & ~7) >> 1

import wager
wager.enable()
for _ in range(4):
    scale(array("d", range(40)), array("d", range(40))), offset(array("d", range(40))), align(1001)
"""
pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86-64 instructions")


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    path = tmp_path_factory.mktemp("listings") / "report.json"
    run(WAGER[0], "-c", SOURCE, env={"WAGER_OPTIONS": f"--eager --report={path}"})
    compilations = json.loads(path.read_text())["compilations"]
    return {each["place"].rpartition(": ")[2]: each["disassembly"] for each in compilations if "disassembly" in each}


def innermost_loop(listing, holding):
    lines = {int(line[:6], 16): line[8:] for line in listing.splitlines() if not line.endswith(":")}
    jumps = [(address, re.fullmatch(r"j\w+ (0x\w+)", text)) for address, text in lines.items()]
    spans = [(int(jump[1], 16), address) for address, jump in jumps if jump]
    loops = ["\n".join(text for address, text in lines.items() if start <= address <= end) for start, end in spans]
    return min((loop for loop in loops if re.search(holding, loop)), key=len)


def test_vector_loop(code):
    assert re.search(r"mov[ua]pd [xyz]mmword ptr", innermost_loop(code["scale"], "mulpd"))


def test_no_bounds_check_is_left_in_the_loop(code):
    assert len(re.findall(r"^j", innermost_loop(code["offset"], "mulsd"), re.MULTILINE)) == 1


def test_constant_offset_is_folded_into_the_address(code):
    assert re.search(r"\*8 [+-] 0x48\]", innermost_loop(code["offset"], "mulsd"))


def test_alignment_mask_is_shared(code):
    assert len(re.findall(r"and \w+, 0xfffffffffffffff8", code["align"])) == 1
