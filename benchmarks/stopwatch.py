"""Usage: stopwatch.py REPORT TIMEOUT COMMAND...; writes the command's exit code, seconds and peak KiB to REPORT.

Linux starts a child's peak memory at its parent's, so the parent has to be as small as this.
"""

import os
import signal
import sys
import time

report, timeout, *command = sys.argv[1:]
start = time.perf_counter()
child = os.posix_spawnp(command[0], command, os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.setitimer(signal.ITIMER_REAL, float(timeout))
_, status, usage = os.wait4(child, 0)
seconds = time.perf_counter() - start
signal.setitimer(signal.ITIMER_REAL, 0)
with open(report, "w") as file:
    print(os.waitstatus_to_exitcode(status), seconds, usage.ru_maxrss, file=file)
