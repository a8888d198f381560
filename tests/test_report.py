"""What the report says, in the terminal, as JSON, and as a page in a browser."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from running import WAGER, compare, run

UNTIL_SAMPLED = """
import sys, time
planner = sys.modules["wager.runtime.boot"]._planners[0]
while sum(list(planner.timesheet.seconds.values())) < 1:
    main()
"""
SLOW = {
    "`word not in seen` searches a list": """
def main():
    seen = []
    for word in map(str, range(2000)):
        if word not in seen:
            seen.append(word)
""",
    "`sorted(items)` runs C code": """
def main():
    items = [i * 7919 % 1013 for i in range(5000)]
    for i in range(200):
        items[i] = sorted(items)[i]
""",
    "`total * i` works on ints of more than 64 bits": """
def main():
    total = 1
    for i in range(1, 20000):
        total = total * i
""",
}
CHANGES_TYPE = """
def add(items):
    total = 0
    for item in items:
        total = total + item
    return total

def main():
    for _ in range(50):
        add([1, 2, 3] * 9)
    for _ in range(3):
        add([1.5] * 9)
"""
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.mark.parametrize("reason", SLOW)
def test_first_item_names_the_cause(write, reason):
    assert reason in run(*WAGER, "--report", write(SLOW[reason] + UNTIL_SAMPLED)).section("Slow lines")[0]


def test_a_callee_may_outlive_the_code_that_took_it_in(write):
    program = write("""
def mix(n):
    return (n * 7 + 3) % 11 + sum(range(n))

space = {"mix": mix}
exec("def drive():\\n    return sum([mix(9) for _ in range(9)])", space)
exec("for _ in range(9): drive()", space)
space.clear()
print(mix(5_000_000))
""")
    assert compare(program).section("Hottest")


def test_a_change_of_type_is_named(write):
    source = (
        CHANGES_TYPE
        + """
main()
from wager.report import causes, sources
profile = __import__("sys").modules["wager.runtime.boot"]._planners[0].profiles[id(add.__code__)]
((_, offset, reason), count), = causes.failures_of(profile).most_common(1)
print(causes.failed_guard(sources.Source(profile, add.__code__), offset, reason, count, 2).reason)
"""
    )
    assert "`item` changed from int to float here, 1 recompilation" in run(*WAGER, "--eager", write(source)).stdout


@pytest.mark.parametrize("name", ["missing/report.html", "report.txt", "folder.json"])
def test_a_bad_path_is_refused_first(write, tmp_path, name):
    (tmp_path / "folder.json").mkdir()
    outcome = run(*WAGER, f"--report={tmp_path / name}", write("print('started')"))
    assert (outcome.code, outcome.stdout) == (2, "") and name in outcome.stderr


@pytest.mark.parametrize("ending", ["1 / 0", "import os, signal; os.chdir('/'); signal.raise_signal(signal.SIGINT)"])
def test_file_is_written_however_the_program_ends(write, tmp_path, ending):
    outcome = run(*WAGER, "--eager", "--report=100% é.json", write(CHANGES_TYPE + "main()\n" + ending), cwd=tmp_path)
    report = json.loads((tmp_path / "100% é.json").read_text())
    assert outcome.code and any("add" in each["place"] for each in report["compilations"])


def test_page_is_written_for_a_function_that_is_too_long_to_decode(write, tmp_path):
    long = "def main(x=1):\n" + "    x = x * 3 % 7\n" * 4000
    outcome = run(*WAGER, f"--report={tmp_path}/page.html", write(f"exec({long!r})" + UNTIL_SAMPLED))
    assert (outcome.stderr, outcome.report) == (f"wager: the report is in {tmp_path}/page.html\n", "")


def test_perf_is_told_the_names(write):
    outcome = run(*WAGER, "--eager", "--perf", write(CHANGES_TYPE + "main(); print(__import__('os').getpid())"))
    path = Path(f"/tmp/perf-{int(outcome.stdout)}.map")
    text = path.read_text()
    path.unlink()
    assert re.search(r"^[0-9a-f]+ [0-9a-f]+ .*program.py:2: add$", text, re.MULTILINE) and "wager stub leave" in text


@pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Chromium and its driver")
def test_page_in_a_browser(write, tmp_path):
    from selenium import webdriver

    source = (
        CHANGES_TYPE.replace("total = 0", f"total = 0  # </td>{HOSTILE}")
        + f"add.__code__ = add.__code__.replace(co_qualname={HOSTILE!r})"
    )
    outcome = run(
        *WAGER,
        f"--report={tmp_path}/page.html",
        write(source + UNTIL_SAMPLED.replace("< 1", "< 1 or not planner.units"), HOSTILE + ".py"),
    )
    assert (outcome.code, outcome.stderr) == (0, f"wager: the report is in {tmp_path}/page.html\n")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["headless", "disable-gpu", "disable-background-networking", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument("--" + flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.get((tmp_path / "page.html").as_uri())
        browser.execute_script("for (const part of document.querySelectorAll('details')) part.open = true")
        text = browser.find_element("tag name", "body").text
        assert f"# </td>{HOSTILE}" in text and f"{HOSTILE}.py" in text and not browser.find_elements("tag name", "img")
        assert "total: int" in text and "IR after build" in text and re.search(r"\d+  ret", text)
        for picture in (".flow rect", "#timeline circle"):
            assert browser.find_element("css selector", picture).size["width"] > 5
