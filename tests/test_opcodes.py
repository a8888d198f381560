"""Every opcode is either compiled or named in the docs' list of what stays interpreted."""

import opcode

from running import TESTS

from wager.compiler.frontend import build  # noqa: F401  It registers the handlers.
from wager.compiler.frontend.builder import HANDLERS
from wager.cpython import bytecode

PREFIXES = {"EXTENDED_ARG", "KW_NAMES", "PRECALL"}
NEVER_IN_CODE = {"CACHE", "RESERVED", "INTERPRETER_EXIT", "EXIT_INIT_CHECK", "ENTER_EXECUTOR", "TRACE_RECORD"}


def test_each_opcode_is_compiled_or_documented():
    listed = (TESTS.parent / "docs/architecture.md").read_text().partition("## What stays interpreted")[2]
    names = {name for name, number in opcode.opmap.items() if number < 256 and not name.startswith("INSTRUMENTED")}
    missing = []
    for name in sorted(names - PREFIXES - NEVER_IN_CODE):
        translation = bytecode._TRANSLATIONS.get(name, ("unsupported", name))
        op, _ = translation if isinstance(translation, tuple) else translation(1)
        if (op == "unsupported" or op not in HANDLERS) and f"`{name}`" not in listed:
            missing.append(name)
    assert missing == []
