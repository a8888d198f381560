"""All the stubs, as one piece of code."""

from importlib import import_module

from wager.compiler.codegen.machine import Assembly
from wager.compiler.native.language import STUBS, translate
from wager.cpython.layout import MONITORING
from wager.snapshot.request import ALL_STUBS

_MODULES = (
    "objects",
    "keys",
    "sequences",
    "slices",
    "tables",
    "sets",
    "heaps",
    "stepping",
    "instances",
    "generators",
    "sequels",
    "exceptions",
    "freeing",
    "containers",
    "dicts",
    "text",
    "buffers",
    "arithmetic",
    "frames",
    "running",
    "exits",
    "logger",
    "sampler",
    "generic",
    "calls",
    "blocks",
    "watchers",
)


_PASSES = ("sroa", "simplify_cfg", "always_inliner", "global_dead_code_eliminate", "simplify_cfg")
_COLD = ("exits", "sequels", "logger", "sampler", "watchers")
"""These are left as drafts until all the stubs are polished."""


def load_stubs() -> None:
    for name in (*_MODULES, "hooks_monitoring" if MONITORING else "hooks_tracing"):
        import_module(f"{__package__}.{name}")


def translate_stubs(which: str) -> Assembly:
    load_stubs()
    if which == ALL_STUBS:
        return Assembly(translate(STUBS, ()), _PASSES)
    wanted, done = (part.split() for part in which.split(";"))
    cold = [name for name, function in STUBS.items() if function.__module__.rpartition(".")[2] in _COLD]
    cold.remove("conclude_call")
    return Assembly(translate([name for name in wanted if name not in cold], {*done, *cold}), _PASSES)
