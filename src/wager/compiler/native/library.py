"""All the stubs, as one piece of code."""

from importlib import import_module

from wager.compiler.codegen.machine import assemble
from wager.compiler.native.language import translate
from wager.cpython.layout import MONITORING
from wager.snapshot.artefact import HURRIED, Artefact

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
)


_PASSES = ("sroa", "simplify_cfg", "always_inliner", "global_dead_code_eliminate", "simplify_cfg")
_BUSIEST = ("objects", "arithmetic", "containers")


def load_stubs() -> None:
    for name in (*_MODULES, "hooks_monitoring" if MONITORING else "hooks_tracing"):
        import_module(f"{__package__}.{name}")


def compile_stubs(hurried: bool = False, only_busiest: bool = False) -> Artefact:
    load_stubs()
    if hurried:
        artefact = assemble(translate(), (), level=0)
    else:
        artefact = assemble(translate(_BUSIEST if only_busiest else None), _PASSES)
    artefact.notes = HURRIED if hurried or only_busiest else ""
    return artefact
