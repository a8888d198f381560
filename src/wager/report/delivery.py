"""Gets the report to its reader. A file is written by another process, since it takes the compiler to make."""

from __future__ import annotations

import marshal
import os

from wager.report.findings import Findings
from wager.report.text import compilation_sections, printable, report_lines
from wager.runtime.channel import command_for
from wager.runtime.profiles import Profile
from wager.runtime.system import as_int, c
from wager.runtime.timesheet import Timesheet


def deliver(timesheet: Timesheet, profiles: list[Profile], trouble: str | None, path: str) -> None:
    findings = Findings(timesheet, profiles)
    report = findings.summary() | {"sections": compilation_sections(profiles, trouble)}
    if not path:
        _say(*report_lines(report))
        return
    with open(as_int(c.memfd_create(b"wager report", 0)), "w+b") as data:
        marshal.dump((path, report | findings.details()), data)
        data.seek(0)
        command = command_for("wager.page.writer", "main()")
        child = os.posix_spawn(command[0], command, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, data.fileno(), 0)])
    try:
        failed = os.waitpid(child, 0)[1]
    except ChildProcessError:  # The program ignores SIGCHLD, so the wait has no status to give.
        failed = 0
    _say(*report_lines(report)) if failed else _say(printable(f"wager: the report is in {path}"))


def _say(*lines: str) -> None:
    """Straight to the descriptor, since the program may have replaced or closed `sys.stderr`."""
    os.write(2, "\n".join([*lines, ""]).encode())
