"""The ways of running Python that can be compared, and which of them are installed."""

import platform
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.util import find_spec

BASELINE = "python"
NAMES = (BASELINE, "wager", "pypy", "cinderx", "jit", "numba")

START_CINDERX = (
    "import cinderx.jit, os, runpy, sys; cinderx.jit.auto(); del sys.argv[0]; "
    "sys.path[0] = os.path.dirname(sys.argv[0]); runpy.run_path(sys.argv[0], run_name='__main__')"
)


@dataclass(frozen=True)
class Runner:
    name: str
    description: str
    command: list[str]  # a script and its arguments follow
    environment: dict[str, str] = field(default_factory=dict)
    driver_options: list[str] = field(default_factory=list)
    kernels_only: bool = False


def describe_python() -> str:
    has_pgo = "--enable-optimizations" in sysconfig.get_config_var("CONFIG_ARGS")
    build = "built with PGO" if has_pgo else "built without PGO, which flatters every speed-up"
    return f"{platform.python_implementation()} {platform.python_version()}, {build}"


def installed(pypy: str) -> dict[str, Runner]:
    python = sys.executable
    runners = [Runner(BASELINE, describe_python(), [python])]
    if find_spec("wager"):
        runners.append(Runner("wager", f"wager {version('wager')}", [python, "-m", "wager"]))
    if shutil.which(pypy):
        banner = " ".join(subprocess.check_output([pypy, "--version"], text=True).split())
        runners.append(Runner("pypy", banner, [pypy], driver_options=["--packages", sysconfig.get_path("purelib")]))
    if find_spec("cinderx"):
        runners.append(Runner("cinderx", f"CinderX {version('cinderx')}", [python, "-c", START_CINDERX]))
    if hasattr(sys, "_jit") and sys._jit.is_available():
        runners.append(Runner("jit", "CPython's own JIT", [python], environment={"PYTHON_JIT": "1"}))
    if find_spec("numba"):
        description = f"Numba {version('numba')}"
        runners.append(Runner("numba", description, [python], driver_options=["--numba"], kernels_only=True))
    return {runner.name: runner for runner in runners}
