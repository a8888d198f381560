"""The cache saves compilation. Whatever is wrong with it changes nothing else."""

import os
import stat
import subprocess

import pytest
from running import WAGER, run

from wager.compiler.cache import trim

PROGRAM = """
import gc, sys

def scale(n):
    return n * 3

def total():
    result = 0
    for n in range(100):
        result += scale(n)
    return result

(supplier,) = filter(sys.modules["wager.runtime.supplier"].Supplier.__instancecheck__, gc.get_objects())
print(total(), total(), total(), int(supplier.worker_time > 0))
"""


class Session:
    def __init__(self, write, home):
        self.write, self.home, self.folder = write, home, home / "wager"

    def compiles(self, *options, source=PROGRAM, right=14850, prefix=()):
        program = self.write(source)
        variables = {"XDG_CACHE_HOME": str(self.home)}
        outcome = run(*prefix, *WAGER, "--eager", "--report", *options, program, env=variables)
        *results, has_compiled = map(int, outcome.stdout.split())
        assert (outcome.code, outcome.stderr, results) == (0, "", [right] * 3)
        assert outcome.entries(program, "total")
        return bool(has_compiled)

    @property
    def entries(self):
        return sorted(self.folder.iterdir()) if self.folder.exists() else []


@pytest.fixture
def empty(write, tmp_path):
    return Session(write, tmp_path / "cache")


@pytest.fixture
def full(empty):
    assert empty.compiles()
    return empty


def test_a_second_run_compiles_nothing(full):
    assert not full.compiles()
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in (full.folder, *full.entries))


def test_a_changed_callee_is_compiled_again(full):
    assert full.compiles(source=PROGRAM.replace("n * 3", "n * 4"), right=19800)


def test_damaged_entries_are_replaced(full):
    contents = [path.read_bytes() for path in full.entries]
    damages = [lambda data: b"", lambda data: data[:-1], lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]]
    for index, path in enumerate(full.entries):
        path.write_bytes(contents[index - 1] if index % 4 == 3 else damages[index % 4](contents[index]))
    assert full.compiles()
    assert not full.compiles()


@pytest.mark.parametrize("what", ["folder", "entries"])
def test_what_others_can_write_is_refused(full, what):
    for path in [full.folder] if what == "folder" else full.entries:
        path.chmod(path.stat().st_mode | 0o020)
    assert full.compiles()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_a_folder_of_another_user_is_neither_read_nor_written(full):
    os.chown(full.folder, 12345, -1)
    before = full.entries
    assert full.compiles(source=PROGRAM.replace("n * 3", "3 * n"))
    assert full.entries == before


def test_a_folder_that_cannot_be_made(empty):
    empty.home.write_text("a file")
    assert empty.compiles()


def test_a_read_only_folder(full):
    full.folder.chmod(0o500)
    assert not full.compiles()
    assert full.compiles(source=PROGRAM.replace("n * 3", "3 * n"))


def test_a_full_disk_leaves_no_partial_entry(empty):
    assert empty.compiles(prefix=("sh", "-c", 'ulimit -f 1; exec "$@"', "sh"))
    assert all(path.stat().st_size <= 1024 and "." not in path.name for path in empty.entries)
    assert empty.compiles()


def test_processes_may_fill_it_at_the_same_time(empty, write):
    command = [*WAGER, "--eager", write(PROGRAM)]
    variables = {**os.environ, "XDG_CACHE_HOME": str(empty.home), "PYTHONHASHSEED": "0"}
    running = [subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) for _ in range(3)]
    assert [process.communicate()[0].split()[0] for process in running] == [b"14850"] * 3
    assert not empty.compiles()


def test_turned_off(full):
    assert full.compiles("--no-cache")
    before = full.entries
    assert full.compiles("--no-cache", source=PROGRAM.replace("n * 3", "3 * n"))
    assert full.entries == before


def test_cleared(full):
    outcome = run(*WAGER, "--clear-cache", env={"XDG_CACHE_HOME": str(full.home)})
    assert (outcome.code, outcome.stdout, outcome.stderr, full.entries) == (0, "", "", [])


def test_the_entries_read_longest_ago_make_room(tmp_path):
    for age in range(10):
        (tmp_path / str(age)).write_bytes(os.urandom(8192))
        os.utime(tmp_path / str(age), (1000 - age, 0))
    trim(bytes(tmp_path), 4 * 8192)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0", "1", "2", "3"]
