"""All the stubs, as one piece of code."""

from importlib import import_module

from wager.compiler.codegen.machine import assemble
from wager.compiler.native.language import translate
from wager.cpython.layout import MONITORING
from wager.snapshot.artefact import Artefact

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
)


def compile_stubs() -> Artefact:
    for name in (*_MODULES, "hooks_monitoring" if MONITORING else "hooks_tracing"):
        import_module(f"{__package__}.{name}")
    return assemble(translate(), ("sroa", "simplify_cfg", "always_inliner", "simplify_cfg"))
