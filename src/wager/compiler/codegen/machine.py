"""From LLVM text to machine code."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from wager.compiler.codegen.linker import link
from wager.snapshot.artefact import Artefact, Guard

LONGEST_AT_ONCE = 60_000


llvm.set_option("", "-disable-post-ra")  # A tenth of the time, for an order that the processor makes anyway.


@cache
def target_machine(level: int) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    processor = {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(opt=level, reloc="pic", codemodel="small", **processor)


class Assembly(NamedTuple):
    """LLVM's input, and all else that goes into an artefact."""

    text: str
    passes: Sequence[str]
    data: Sequence[int | str] = ()
    guards: Sequence[Guard] = ()
    inlined: Sequence[int] = ()
    notes: str = ""
    saving: float = 0.0
    is_for_tests: bool = False

    def assemble(self, polishes: bool = False) -> Artefact:
        """Optimising takes LLVM ten times as long, so a long text first gets a draft."""
        is_quick = self.is_for_tests or (not polishes and len(self.text) > LONGEST_AT_ONCE)
        # A unit's draft runs half as fast again with the good register allocator. The stubs' would come much later.
        is_hasty = is_quick and (self.is_for_tests or not self.data)
        llvm.set_option("", f"-optimize-regalloc={int(not is_hasty)}")
        artefact = assemble(self.text, () if is_quick else self.passes, self.data, level=0 if is_quick else 2)
        artefact.guards, artefact.inlined, artefact.notes = tuple(self.guards), list(self.inlined), self.notes
        artefact.saving, artefact.is_draft = self.saving, is_quick and not self.is_for_tests
        return artefact


def assemble(text: str, passes: Sequence[str], data: Sequence[int | str] = (), level: int = 2) -> Artefact:
    """`data` holds words and symbols. `level` is LLVM's effort in generating code."""
    machine = target_machine(level)
    with llvm.create_context() as context:
        module = llvm.parse_assembly(text, context)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        if level or data:
            module.verify()
        if passes:
            manager = llvm.create_new_module_pass_manager()
            for name in passes:
                getattr(manager, f"add_{name}_pass")()
            manager.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        image = machine.emit_object(module)
        module.close()
    return link(llvm.ObjectFileRef.from_data(image), list(data))
