"""wager's own options. This module must load on any Python."""

from __future__ import annotations

import os

OPTIONAL_PASSES = ("simplify", "gvn", "hoist", "bounds", "ranges", "counters", "truncate", "recover", "vectorise")
HELP = {
    "--report": "on exit, say on stderr where the time went, and why code was slow",
    "--report=FILE": "write that, and more, to FILE.html or FILE.json",
    "--perf": "name compiled code for Linux perf",
    "--no-cache": "neither read nor write the cache of compiled code",
    "--clear-cache": "empty the cache first",
    "--eager": "for tests: compile almost at once, and wait for the result",
    "--force-exits": "for tests: make each guard fail now and then",
    "--dump-ir": "write the IR to stderr after each pass",
    "--disable-pass=NAME": "skip one of " + ", ".join(OPTIONAL_PASSES),
    "--stop-after=N": "start no more than N compilations",
    "--help": "show this, and then python's help",
    "--version": "show wager's version, and then python's",
}
_SETTINGS = [option.partition("=")[0] for option in HELP if "=" in option]


class OptionError(Exception):
    pass


class Options:
    eager = report = perf = dump_ir = no_cache = clear_cache = force_exits = help = version = False
    report_path = ""
    stop_after: int | None = None
    disabled: tuple[str, ...] = ()

    def __init__(self, arguments: list[str], first_process: int) -> None:
        self.arguments, self.first_process = arguments, first_process
        for argument in arguments:
            name, has_value, value = argument.partition("=")
            if not is_ours(argument):
                raise OptionError(f"{argument!r} is not one of wager's options")
            if has_value or argument not in HELP:
                self._set(name, value)
            else:
                setattr(self, name[2:].replace("-", "_"), True)
        if first_process != os.getpid():
            self.become_child()

    def become_child(self) -> None:
        self.report = self.dump_ir = False

    def _set(self, name: str, value: str) -> None:
        if name == "--report":
            self.report, self.report_path = True, os.path.abspath(value)
            if self.first_process == os.getpid():
                _require_writable(value)
        elif name == "--stop-after":
            if not (value.isascii() and value.isdigit()):
                raise OptionError(f"--stop-after needs a count, as in --stop-after=3, not {value!r}")
            self.stop_after = int(value)
        elif value in OPTIONAL_PASSES:
            self.disabled += (value,)
        else:
            raise OptionError(f"--disable-pass= takes one of {', '.join(OPTIONAL_PASSES)}, not {value!r}")


def _require_writable(path: str) -> None:
    """A file that is there is left as it is."""
    if not path.lower().endswith((".html", ".json")):
        raise OptionError(f"--report= takes a file that ends in .html or .json, not {path!r}")
    is_new = not os.path.lexists(path)
    try:
        open(path, "ab").close()
    except OSError as error:
        raise OptionError(f"cannot write the report to {path!r}: {error.strerror}") from None
    if is_new:
        os.remove(path)


def is_ours(argument: str) -> bool:
    return argument in HELP or argument.partition("=")[0] in _SETTINGS


def to_environment(options: Options) -> str:
    words = (argument.replace("%", "%25").replace(" ", "%20") for argument in options.arguments)
    return " ".join([str(options.first_process), *words])


def from_environment(text: str) -> Options:
    """If it does not start with a process id, this process is the first."""
    words = [word.replace("%20", " ").replace("%25", "%") for word in text.split(" ") if word]
    first_process = int(words.pop(0)) if words and words[0].isdecimal() else os.getpid()
    return Options(words, first_process)
