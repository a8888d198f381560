"""All the stubs, as one piece of code."""

from functools import cache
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


@cache
def stub_text() -> str:
    for name in (*_MODULES, "hooks_monitoring" if MONITORING else "hooks_tracing"):
        import_module(f"{__package__}.{name}")
    return translate()


def compile_stubs(hurried: bool) -> Artefact:
    if hurried:
        return assemble(stub_text(), ("sroa",), level=0)
    return assemble(stub_text(), ("sroa", "simplify_cfg", "always_inliner", "simplify_cfg"))
