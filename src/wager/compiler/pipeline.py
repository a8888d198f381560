"""The passes, in order, and the driver that runs them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from wager.compiler.codegen.lower import lower
from wager.compiler.codegen.machine import Assembly
from wager.compiler.frontend.build import Declined, build
from wager.compiler.ir.graph import Graph
from wager.compiler.ir.text import show
from wager.compiler.ir.verify import verify
from wager.compiler.passes.bounds import hoist_bounds_checks
from wager.compiler.passes.counters import derive_from_counters
from wager.compiler.passes.dead_code import recover_in_exits, remove_dead_code
from wager.compiler.passes.gvn import number_values
from wager.compiler.passes.hoist import hoist
from wager.compiler.passes.ranges import narrow_ranges
from wager.compiler.passes.refcounts import insert_refcounts
from wager.compiler.passes.simplify import simplify
from wager.compiler.passes.truncate import truncate
from wager.compiler.passes.vectorise import vectorise
from wager.snapshot.artefact import Refusal
from wager.snapshot.options import OPTIONAL_PASSES
from wager.snapshot.request import Snapshot


class Pass(NamedTuple):
    name: str
    run: Callable[[Graph], None]


PASSES = (
    Pass("simplify", simplify),
    Pass("gvn", number_values),
    Pass("hoist", hoist),
    Pass("gvn", number_values),  # Guards from different branches now meet in the preheader.
    Pass("bounds", hoist_bounds_checks),
    Pass("ranges", narrow_ranges),  # After gvn, since equal lengths must be one value.
    Pass("counters", derive_from_counters),
    Pass("dead-code", remove_dead_code),
    Pass("truncate", truncate),  # After dead-code, since any use by an exit needs the whole value.
    Pass("recover", recover_in_exits),
    Pass("refcounts", insert_refcounts),  # After all that changes the graph, since it fixes every lifetime.
    Pass("vectorise", vectorise),
)
assert set(OPTIONAL_PASSES) <= {step.name for step in PASSES}


def translate_snapshot(snapshot: Snapshot, observe: Callable[[str, Graph], None] | None = None) -> Assembly | Refusal:
    """`observe` is shown each graph after each stage."""
    dumps: list[str] = []
    stage = "build"

    def check(graph: Graph) -> None:
        if observe:
            observe(stage, graph)
        if snapshot.dump_ir:
            name = (
                snapshot.codes[graph.codes[0]].name + f" as {graph.summary}"
                if graph.summary
                else snapshot.codes[0].name
            )
            dumps.append(f"--- {name} at {snapshot.entry}, after {stage}\n{show(graph)}")
        if snapshot.dump_ir or stage == "refcounts" or (snapshot.eager and stage == "build"):
            verify(graph)

    try:
        graphs, inlined, saving = build(snapshot)
        for graph in graphs:
            stage = "build"
            check(graph)
            for step in PASSES:
                if step.name not in snapshot.disabled:
                    stage = step.name
                    step.run(graph)
                    check(graph)
        stage = "codegen"
        assembly = lower(graphs, snapshot.force_exits)
    except Declined as reason:
        return Refusal(str(reason))
    except Exception as error:
        import traceback

        return Refusal(f"the compiler failed in {stage}: {error!r}", True, "".join(dumps) + traceback.format_exc())
    return assembly._replace(inlined=inlined, saving=saving, notes="".join(dumps), is_for_tests=snapshot.eager)
