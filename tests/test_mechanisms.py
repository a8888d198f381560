"""Each mechanism in docs/architecture.md: a check that holds, and that fails when the mechanism is turned off."""

import marshal
import re
from types import SimpleNamespace
from unittest import mock

import llvmlite.binding as llvm
import pytest
from running import PYTHON, TESTS, compare, run

from wager.compiler import pipeline
from wager.compiler.codegen import linker
from wager.compiler.frontend import builder, control, entering, resume, routines, variables
from wager.compiler.ir import ops, rules
from wager.compiler.ir.text import show
from wager.snapshot.wire import unpack


def observe(folder, prelude=""):
    script = TESTS / "programs/_mechanisms.py"
    source = f"{prelude}\n__file__ = {str(script)!r}; exec(compile(open(__file__).read(), __file__, 'exec'))"
    outcome = run(*PYTHON, "-c", source, env={"WAGER_OPTIONS": f"--eager --report={folder}/unread.json"})
    return marshal.loads(bytes.fromhex(outcome.stdout))


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    return observe(tmp_path_factory.mktemp("mechanisms"))


def compiled(order):
    stages = {}
    assembly = pipeline.translate_snapshot(unpack(*order), lambda stage, graph: stages.setdefault(stage, show(graph)))
    ir = stages["refcounts"]
    loop = "".join(block for block in re.split(r"(?m)^(?=b)", ir)[1:] if re.search("phi|jump -> b1$", block, re.M))
    return SimpleNamespace(
        built=stages["build"], ir=ir, loop=loop.partition("phi")[2], llvm=assembly.text, exits=assembly.data
    )


def replacing(name, value):
    return lambda: mock.patch(f"wager.compiler.{name}", value)


def giving(name, result):
    return replacing(name, lambda *args, **named: result)


def without_pass(name):
    return replacing("pipeline.PASSES", [each for each in pipeline.PASSES if each.name != name])


def linking_at_once(b, frame, inline=entering.inline):
    variables.link_frames(b, len(b.frames))
    inline(b, frame)


def remembering_nothing(state, old, new):
    state.replaced[old] = new


IMPURE = {"mul_checked": ops.Op("mul_checked", None, ops.INT, ops.EFFECT, "")}
MECHANISMS = {
    "op table": ("twice", lambda c: c.ir.count("= mul") == 1, lambda: mock.patch.dict(ops.OPS, IMPURE)),
    "logging": ("twice", lambda c: "PyNumber" not in c.ir, giving("frontend.builder.Builder.feedback", builder.NO_FEEDBACK)),
    "facts": ("twice", lambda c: c.built.count("unbox_int") == 2, replacing("frontend.state.State.substitute", remembering_nothing)),
    "log guards": ("passes_on", lambda c: c.ir.count("guard_type") == 1, giving("frontend.builder.Builder.seen_types", [])),
    "uses by exits": ("floats", lambda c: "recovered" in c.ir, without_pass("recover")),
    "tracked state": ("into_global", lambda c: not re.search("put|swap|box ", c.loop), giving("frontend.names.can_defer", False)),
    "simplifier": ("identities", lambda c: "mul" not in c.built, lambda: mock.patch.dict(rules.RULES, {"mul_checked": []})),
    "silent stores": ("silent", lambda c: "store[0/8/bytes]" not in c.ir, without_pass("gvn")),
    "guards that must pass": ("twice", lambda c: "guard True" not in c.built, lambda: mock.patch.dict(rules.RULES, guard=[])),
    "inlining": ("calls", lambda c: "invoke" not in c.ir, giving("frontend.entering.can_inline", False)),
    "borrowing": ("sums", lambda c: "incref" not in c.loop, giving("passes.refcounts._lenders", {})),
    "fallback": ("generic", lambda c: "PyNumber_Or" in c.ir, lambda: mock.patch.dict(builder.HANDLERS, binary=control.unsupported)),
    "shared exits": ("twice", lambda c: len(re.findall(r"(?m)^exit\d+:", c.llvm)) < 3, replacing("frontend.builder.Builder.resume", resume.capture)),
    "resume points": ("calls", lambda c: "push_frame" not in c.ir, replacing("frontend.entering.inline", linking_at_once)),
    "recovered objects": ("pair_for_exits", lambda c: "make_tuple" in c.exits and "_tuple" not in c.ir, lambda: mock.patch.dict(routines.COUNTED, tuple=0)),
    "unboxing": ("floats", lambda c: "Float = phi" in c.ir and "= box" not in c.loop, giving("frontend.numbers.numbers_on_top", None)),
    "ranges": ("squares", lambda c: "checked" not in c.ir, without_pass("ranges")),
    "truncation": ("masked", lambda c: "checked" not in c.ir, without_pass("truncate")),
    "gvn": ("twice", lambda c: c.ir.count("= mul") == 1, without_pass("gvn")),
    "licm": ("floats", lambda c: c.loop.count("fmul") == 1, without_pass("hoist")),
    "effective addresses": ("aligned", lambda c: c.ir.count(", -8") == 1, giving("frontend.numbers._is_aligned_sum", False)),
    "subroutines": ("fibonacci", lambda c: "invoke" in c.ir and "call_frame" not in c.ir, giving("frontend.subroutines.choose", None)),
    "polymorphic calls": ("polymorphic", lambda c: "call_any" not in c.ir, giving("frontend.calls.call_known", False)),
    "virtual objects": ("temporaries", lambda c: "new_instance" not in c.ir, replacing("frontend.attributes.MOST_VIRTUAL_FIELDS", 0)),
    "virtual iterators": ("sums", lambda c: "call[" not in c.ir, giving("frontend.iteration.can_iterate", False)),
    "fused generators": ("fused", lambda c: "make_generator" not in c.ir, giving("frontend.fusing.can_fuse", False)),
}  # fmt: skip


@pytest.mark.parametrize("name", MECHANISMS)
def test_mechanism(observed, name):
    function, check, turned_off = MECHANISMS[name]
    assert check(compiled(observed[0][function]))
    with turned_off():
        assert not check(compiled(observed[0][function]))


def test_a_running_loop_is_entered(observed, tmp_path):
    never = "import wager.runtime.planner as planner; planner.EAGER_TURNS = 0"
    assert "called_once" in observed[1] and not observe(tmp_path, never)[1]


@pytest.mark.parametrize("source", ["range(99)", "[1] * 99", "enumerate([1] * 99)", "zip(range(99), (1,) * 99)"])
def test_a_running_loop_is_not_left_at_once(write, source):
    program = write(f"def count():\n    n = 0\n    for _ in {source}:\n        n += 1\n    return n\nprint(count())")
    outcome = compare(program)
    assert outcome.entries(program) and not [line for line in outcome.section("Failed guards") if str(program) in line]


@pytest.mark.parametrize("machine", linker.ARCHITECTURES)
def test_one_lowering_links_for_each_target(observed, machine):
    llvm.initialize_all_targets(), llvm.initialize_all_asmprinters()
    target = llvm.Target.from_triple(f"{machine}-linux-gnu").create_target_machine(reloc="pic", codemodel="small")
    image = target.emit_object(llvm.parse_assembly(compiled(observed[0]["floats"]).llvm))
    with mock.patch.object(linker, "MACHINE", machine):
        assert "leave" in linker.link(llvm.ObjectFileRef.from_data(image), []).slots
        without = {machine: linker.ARCHITECTURES[machine]._replace(through_slot={})}
        with mock.patch.dict(linker.ARCHITECTURES, without), pytest.raises(ValueError, match="relocation"):
            linker.link(llvm.ObjectFileRef.from_data(image), [])
