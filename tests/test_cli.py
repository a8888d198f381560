"""The `wager` command, its options and its report."""

import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from running import PYTHON, ROOT, WAGER, assert_same, compare, run

from wager import cli
from wager.cpython import support
from wager.snapshot.options import OPTIONAL_PASSES

LOOP = """\
def total(n):
    result = 0
    for i in range(n):
        result += i * i
    return result
print([total(50), total(60), total(70)])
"""
SELF_PORTRAIT = f"""\
{LOOP}
import sys
print(__name__, sys.argv, sys.orig_argv, sys.path[0], sys._getframe().f_back is None)
print(sys.flags, sys.warnoptions, sys._xoptions, sys.stdout.write_through, __debug__)
"""
GIVES_EACH_PASS_WORK = """\
def work(row, scale, seed):
    total = 0
    for i in range(len(row)):
        total += row[i] * (scale + 1) + row[i] % 8
        seed = (seed * 6364136223846793005 + 1) & 0xFFFFFFFF
    return total, seed
for scale in (1, 2, 3, 4, 2**62, 0.5):
    print(work(list(range(-5, 9)), scale, 12345))
"""


def test_script(write):
    program = write(SELF_PORTRAIT)
    assert compare(program, "one", "two words", "").entries(program)


def test_module(write, tmp_path):
    program = write(SELF_PORTRAIT, "package/__main__.py")
    assert compare("-m", "package", "one", cwd=tmp_path).entries(program)


def test_command():
    assert compare("-c", SELF_PORTRAIT, "one").entries("<string>")


@pytest.mark.parametrize("arguments", [(), ("-",), ("-", "one", "--report")], ids=str)
def test_standard_input(arguments):
    assert compare(*arguments, stdin=SELF_PORTRAIT).entries("<stdin>")


def test_script_has_standard_input_to_itself(write):
    assert "typed" in compare(write(LOOP + "print(input())"), stdin="typed\n").stdout


@pytest.mark.parametrize("options", ["-O", "-W error", "-Werror", "-X utf8", "-I", "-u", "-OOBu", "-uW ignore", "--"])
def test_pythons_own_options(write, options):
    program = write(SELF_PORTRAIT)
    assert compare(*options.split(), program).entries(program)


def test_options_given_to_python_before_wager_are_kept(write):
    program = write(SELF_PORTRAIT)
    outcome = run(*PYTHON, "-O", "-W", "error", "-m", "wager", "--eager", "--report", program)
    assert_same(outcome, run(*PYTHON, "-O", "-W", "error", program))
    assert outcome.entries(program)


def test_console_script(write):
    program = write(LOOP)
    outcome = run(Path(sysconfig.get_path("scripts"), "wager"), "--eager", "--report", program)
    assert_same(outcome, run(*PYTHON, program))
    assert outcome.entries(program)


def test_options_after_the_script_are_the_scripts(write):
    arguments = write(SELF_PORTRAIT), "--report", "--stop-after=x"
    assert run(*WAGER, *arguments) == run(*PYTHON, *arguments)


@pytest.mark.parametrize(
    ("line", "ours", "theirs"),
    [
        ("-O --eager -u a.py --report", "--eager", "-O -u a.py --report"),
        ("-W --eager --report a.py", "--report", "-W --eager a.py"),
        ("-uX dev --report a.py", "--report", "-uX dev a.py"),
        ("-Wmodule --report a.py", "--report", "-Wmodule a.py"),
        ("-Bc --report", "", "-Bc --report"),
        ("-mjson --report", "", "-mjson --report"),
        ("--check-hash-based-pycs never --eager a.py", "--eager", "--check-hash-based-pycs never a.py"),
        ("-- --eager", "", "-- --eager"),
        ("-W", "", "-W"),
    ],
)
def test_arguments_are_split(line, ours, theirs):
    assert cli.split_arguments(line.split()) == (ours.split(), theirs.split())


@pytest.mark.parametrize("arguments", ["missing.py", "-m missing", "-Z", "--no-such-option", "-c", "-X", "broken.py"])
def test_bad_input_gives_pythons_own_message(write, tmp_path, arguments):
    write("def broken(:\n", "broken.py")
    outcome = run(*WAGER, *arguments.split(), cwd=tmp_path)
    assert outcome == run(*PYTHON, *arguments.split(), cwd=tmp_path)
    assert outcome.code and outcome.stderr


@pytest.mark.parametrize("ending", ["raise SystemExit(7)", "raise SystemExit('why')", "total('x')"])
def test_exit_code_and_last_words(write, ending):
    assert compare(write(LOOP + ending)).code


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("bom.py", b"\xef\xbb\xbf" + LOOP.encode()),
        ("crlf.py", LOOP.replace("\n", "\r\n")),
        ("coding.py", f"# coding: latin-1\n{LOOP}print(ascii('é'))".encode("latin-1")),
        ("données 数据/é.py", LOOP),
    ],
    ids=["bom", "crlf", "coding", "path"],
)
def test_encodings(write, name, source):
    program = write(source, name)
    assert compare(program).entries(program)


@pytest.mark.parametrize("options", [(), ("--eager",)], ids=str)
def test_silent_without_report(write, options):
    program = write(LOOP)
    assert run(*WAGER, *options, program) == run(*PYTHON, program)


@pytest.mark.parametrize("name", ["struct", "opcode", "ctypes", "_blake2", "llvmlite"])
def test_users_module_shadows_one_that_wager_needs(write, tmp_path, name):
    write("print('mine')", f"{name}.py")
    program = write(f"import {name}\n{LOOP}")
    outcome = compare(program, cwd=tmp_path)
    assert outcome.stdout.count("mine") == 1
    assert outcome.entries(program)


@pytest.mark.parametrize(
    "option", ["--disable-pass=nope", "--disable-pass=refcounts", "--disable-pass", "--stop-after=-1", "--stop-after=²"]
)
def test_bad_value_is_explained(option):
    outcome = run(*WAGER, option, "-c", "print('ran')")
    assert (outcome.code, outcome.stdout) == (2, "")
    assert re.fullmatch(rf"wager: {option.partition('=')[0]}.*\n", outcome.stderr)


@pytest.mark.parametrize("name", OPTIONAL_PASSES)
def test_results_do_not_depend_on_a_pass(write, name):
    program = write(GIVES_EACH_PASS_WORK)
    assert compare(program, options=("--eager", f"--disable-pass={name}")).entries(program, "work")


def test_dump_ir_shows_each_pass_that_runs(write):
    program = write(LOOP)
    outcome = run(*WAGER, "--eager", "--dump-ir", "--disable-pass=hoist", program)
    assert (outcome.code, outcome.stdout) == (0, run(*PYTHON, program).stdout)
    stages = set(re.findall(r"^--- total at \S+, after (.*)\nb0:", outcome.stderr, re.MULTILINE))
    assert stages >= {"build", "refcounts", *OPTIONAL_PASSES} - {"hoist"}
    assert "hoist" not in stages


@pytest.mark.parametrize("limit", [0, 1])
def test_stop_after(write, limit):
    outcome = compare(write(LOOP), options=("--eager", f"--stop-after={limit}"))
    assert len(outcome.section("Compiled")) == limit
    assert any("--stop-after" in line for line in outcome.section("Not compiled"))


def test_report_names_what_was_compiled_and_the_line_of_a_failed_guard(write):
    program = write("def f(x):\n    y = 3\n    return x * y\nprint(list(map(f, [1, 2, 3, 4, 0.5])))")
    outcome = compare(program)
    assert f"{program}:1: f: compiled once, entered 4 times" in outcome.section("Compiled")
    assert f"{program}:3: f: a value had a new type, once" in outcome.section("Failed guards")


def test_report_says_why_code_was_not_compiled(write):
    program = write("def long(x):\n" + "    x = x * 3 % 7\n" * 20000 + "    return x\nprint(list(map(long, [1] * 4)))")
    assert any(line.startswith(f"{program}:1: long: it is longer") for line in compare(program).section("Not compiled"))


def test_report_shows_control_characters_as_text(write):
    report = compare(write(LOOP, "red\x1b[31m\n.py")).report
    assert "red\\x1b[31m\\n.py:1: total: compiled" in report
    assert "\x1b" not in report


def test_report_survives_a_replaced_stderr(write):
    program = write(LOOP + "import sys; sys.stderr = None")
    assert compare(program).entries(program)


def test_only_the_first_process_reports(write):
    program = write(f"import os, sys; os.spawnv(os.P_WAIT, sys.executable, [sys.executable, '-c', {LOOP!r}])")
    assert compare(program).report.count("wager report") == 1


def test_unsupported_version_says_why_and_becomes_plain_python(monkeypatch, capsys):
    def become(path, command, environment=None):
        raise SystemExit((command, environment))

    monkeypatch.setattr(support, "VERSION", (3, 8))
    monkeypatch.setattr(sys, "argv", ["wager", "--eager", "-u", "program.py"])
    monkeypatch.setattr(os, "execv", become)
    monkeypatch.setattr(os, "execve", become)
    with pytest.raises(SystemExit) as ending:
        cli.main()
    assert ending.value.code == ([sys.executable, "-u", "program.py"], None)
    assert re.fullmatch(r"wager: not accelerating: CPython 3\.8 is not supported.*\n", capsys.readouterr().err)


def test_unsupported_interpreter_runs_the_program(write):
    names = [
        "pypy3",
        *(f"python3.{minor}" for minor in range(9, 17) if not support.OLDEST <= (3, minor) <= support.NEWEST),
    ]
    other = next((path for path in map(shutil.which, names) if path and not run(path, "-V").code), None)
    if not other:
        pytest.skip("no unsupported interpreter is on PATH")
    program = write(LOOP)
    outcome = run(other, "-m", "wager", "--eager", program, env={"PYTHONPATH": str(ROOT / "src")})
    assert (outcome.code, outcome.stdout) == (0, run(other, program).stdout)
    assert re.fullmatch(r"wager: not accelerating: .+\n", outcome.stderr)
