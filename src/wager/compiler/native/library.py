"""All the stubs, as one piece of code."""

from importlib import import_module

from wager.compiler.codegen.machine import Assembly
from wager.compiler.native.language import translate
from wager.cpython.layout import MONITORING
from wager.snapshot.request import BUSIEST_STUBS

_MODULES = (
    "objects",
    "keys",
    "sequences",
    "instances",
    "generators",
    "sequels",
    "exceptions",
    "freeing",
    "containers",
    "dicts",
    "text",
    "arithmetic",
    "frames",
    "running",
    "exits",
    "logger",
    "sampler",
    "generic",
    "calls",
    "blocks",
)


_PASSES = ("sroa", "simplify_cfg", "always_inliner", "global_dead_code_eliminate", "simplify_cfg")
_BUSIEST = ("objects", "arithmetic", "containers", "blocks")


def load_stubs() -> None:
    for name in (*_MODULES, "hooks_monitoring" if MONITORING else "hooks_tracing"):
        import_module(f"{__package__}.{name}")


def translate_stubs(which: str) -> Assembly:
    load_stubs()
    return Assembly(translate(_BUSIEST if which == BUSIEST_STUBS else None), _PASSES)
