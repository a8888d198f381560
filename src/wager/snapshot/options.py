"""wager's own options. This module must load on any Python."""

from __future__ import annotations

OPTIONAL_PASSES = ("simplify", "gvn", "hoist", "bounds", "ranges", "counters", "truncate", "recover", "vectorise")
_SWITCHES = ("--eager", "--report", "--dump-ir", "--no-cache", "--clear-cache", "--force-exits")
_SETTINGS = ("--disable-pass", "--stop-after")


class OptionError(Exception):
    pass


class Options:
    eager = report = dump_ir = no_cache = clear_cache = force_exits = False
    first_process = 0
    stop_after: int | None = None
    disabled: tuple[str, ...] = ()


def is_ours(argument: str) -> bool:
    return argument in _SWITCHES or argument.partition("=")[0] in _SETTINGS


def parse_options(arguments: list[str]) -> Options:
    options = Options()
    for argument in arguments:
        name, _, value = argument.partition("=")
        if argument in _SWITCHES:
            setattr(options, name[2:].replace("-", "_"), True)
        elif name == "--stop-after":
            if not (value.isascii() and value.isdigit()):
                raise OptionError(f"--stop-after needs a count, as in --stop-after=3, not {value!r}")
            options.stop_after = int(value)
        elif value in OPTIONAL_PASSES:
            options.disabled += (value,)
        else:
            raise OptionError(f"--disable-pass= takes one of {', '.join(OPTIONAL_PASSES)}, not {value!r}")
    return options
