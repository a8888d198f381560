"""Each pass alone: what it does, and what it must not."""

import pytest
from graphs import after, graph_of, unchanged

from wager.compiler.ir.types import Routine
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

Routine("anything", ">v")
LOAD = "Int = load[0/8/items] X"


def loop(body, before="", start="0", test="v10, Y", step="v12: Int = add v10, 1"):
    """A loop that counts in v10."""
    return f"""{before}; jump -> b1
        b1: from b0 b2; v10: Int = phi {start}, v12; v11: Bool = cmp[<] {test}; branch v11 -> b2 b3
        b2:; {body}; {step}; jump -> b1
        b3:; return O"""


def assert_rewrites(step, text, expected):
    assert after(step, text) == unchanged(expected)


def assert_leaves(step, text):
    assert_rewrites(step, text, text)


def test_simplify_removes_a_phi_that_chooses_nothing():
    assert_rewrites(
        simplify,
        "jump -> b1; b1: from b0 b1; v1: Int = phi X, v1; guard C resume(v1); jump -> b1",
        "jump -> b1; b1: from b0 b1; guard C resume(X); jump -> b1",
    )


def test_simplify_keeps_a_counter():
    assert_leaves(simplify, loop(""))


def test_gvn_merges_ops_and_guards():
    assert_rewrites(
        number_values,
        "v1: Int = add X, Y; guard C resume(); v2: Int = add X, Y; guard C resume(v2); exit resume(v2)",
        "v1: Int = add X, Y; guard C resume(); exit resume(v1)",
    )


def test_gvn_merges_loads_across_a_store_to_another_region():
    first = f"v1: {LOAD}; store[0/8/cells] Y, 5"
    assert_rewrites(number_values, f"{first}; v2: {LOAD}; exit resume(v2)", f"{first}; exit resume(v1)")


def test_gvn_forwards_a_put_that_has_become_unconditional():
    put = "put[0/8/items] X, Y, null, True"
    load = "v2: Object = load_ref[0/8/items] X; exit resume(v2)"
    assert_rewrites(number_values, f"v1: Maybe = {put}; {load}", f"v1: Object = {put}; exit resume(v1)")


def test_gvn_forwards_a_store():
    store = "store[0/8/items] X, Y"
    assert_rewrites(number_values, f"{store}; v1: {LOAD}; exit resume(v1)", f"{store}; exit resume(Y)")


@pytest.mark.parametrize(
    "text",
    [
        f"v1: {LOAD}; store[0/8/items] Y, 5; v2: {LOAD}; exit resume(v2)",
        f"v1: {LOAD}; call[anything]; v2: {LOAD}; exit resume(v2)",
        f"v1: {LOAD}; drop[foreign] O; v2: {LOAD}; exit resume(v2)",
        "store[0/1/items] X, Y; v1: Int = load[0/1/items] X; exit resume(v1)",
        "v1: Object = box F, null; v2: Object = box F, null; exit resume(v1, v2)",
        "v1: Float = fadd F, 0.0; v2: Float = fadd F, -0.0; exit resume(v1, v2)",
        "branch C -> b1 b2; b1:; v1: Int = add X, Y; exit resume(v1); b2:; v2: Int = add X, Y; exit resume(v2)",
        loop(f"v2: {LOAD}; store[0/8/items] Y, v2", before=f"v1: {LOAD}"),
    ],
    ids=["alias", "call", "destructor", "narrow store", "boxes", "signed zero", "siblings", "later turn"],
)
def test_gvn_must_not_merge(text):
    assert_leaves(number_values, text)


def test_hoist_moves_a_load_and_a_guard_which_takes_the_anchors_resume_point():
    assert_rewrites(
        hoist,
        loop(f"guard C resume(v10); v1: {LOAD}", before="anchor resume(X)"),
        loop("", before=f"anchor resume(X); guard C resume(X); v1: {LOAD}"),
    )


@pytest.mark.parametrize(
    "body",
    [
        "v1: Int = mul v10, X",
        f"v1: {LOAD}; store[0/8/items] Y, v10",
        f"v1: {LOAD}; call[anything]",
        "v1: Object = box F, null",
        "v1: Int = udiv X, Y",
        "guard C resume(v10)",
    ],
    ids=["varies", "stored", "call", "allocates", "may trap", "no anchor"],
)
def test_hoist_must_not_move(body):
    assert_leaves(hoist, loop(body))


def test_ranges_remove_the_checks_of_a_counted_loop():
    assert_rewrites(
        narrow_ranges,
        loop("v1: Int = guard_index v10, Y resume()", step="v12: Int = add_checked v10, 1 resume()"),
        loop("v1: Int = assume v10"),
    )


def test_ranges_follow_a_mask():
    masked = "v1: Int = and X, 255"
    assert_rewrites(
        narrow_ranges,
        f"{masked}; v2: Int = mul_checked v1, v1 resume(); v3: Int = floor_mod v2, 7; return O",
        f"{masked}; v2: Int = mul v1, v1; v3: Int = urem v2, 7; return O",
    )


@pytest.mark.parametrize(
    "text",
    [
        loop("v1: Int = guard_index v10, Y resume()", start="-1"),
        loop("v1: Int = guard_index v10, X resume()"),
        loop("v1: Int = guard_index v10, Y resume()", step="v12: Int = sub v10, 1"),
        loop("v1: Int = guard_index v10, Y resume()", step="v12: Int = add v10, 2"),
        loop("", step="v12: Int = add_checked v10, 2 resume()"),
        "v1: Int = and X, 255; v2: Int = guard_index v1, 255 resume(); return O",
        "v1: Int = floor_mod X, 7; return O",
    ],
    ids=["negative start", "other length", "counts down", "wraps", "steps over the top", "one past", "signed"],
)
def test_ranges_must_keep_the_check(text):
    assert_leaves(narrow_ranges, text)


def ops_after(step, text):
    return [line.split("= ")[-1].split()[0].partition("[")[0] for line in after(step, text).splitlines()[1:]]


def test_dead_code_goes():
    assert ops_after(remove_dead_code, "v1: Int = add X, Y; v2: Object = box v1, null; exit resume()") == ["exit"]


def test_dead_code_spares_guards_effects_and_what_exits_need():
    text = "v1: Float = fneg F; v2: Int = add_checked X, Y resume(v1); store[0/8/items] X, C; return O"
    assert_leaves(remove_dead_code, text)


def test_recover_leaves_to_the_exit_what_only_it_uses():
    text = "v1: Int = add X, 1{0}; v2: Int = mul v1, 3{0}; guard C resume(v2); return O"
    assert_rewrites(recover_in_exits, text.format(""), text.format(" recovered"))


@pytest.mark.parametrize(
    "text", [f"v1: {LOAD}", "v1: Int = add X, 1; store[0/8/items] X, v1"], ids=["memory may change", "used"]
)
def test_recover_must_not_defer(text):
    assert_leaves(recover_in_exits, f"{text}; guard C resume(v1); return O")


def test_truncate_lets_masked_arithmetic_wrap():
    assert_rewrites(
        truncate,
        "v1: Int = mul_checked X, Y resume(); v2: Int = add_checked v1, 1 resume(); v3: Int = and v2, 255; return O",
        "v1: Int = mul X, Y; v2: Int = add v1, 1; v3: Int = and v2, 255; return O",
    )


@pytest.mark.parametrize(
    "uses",
    [
        "v2: Int = and v1, -256",
        "v2: Int = and v1, Y",
        "v2: Int = sar v1, 8; v3: Int = and v2, 255",
        "v2: Int = and v1, 255; guard C resume(v1)",
        "v2: Int = floor_mod v1, 1009; guard C resume(v1)",
    ],
)
def test_truncate_must_keep_the_high_bits(uses):
    assert_leaves(truncate, f"v1: Int = mul_checked X, Y resume(); {uses}; exit resume()")


def test_bounds_are_checked_for_the_first_and_last_turns():
    ends = """v20: Bool = cmp[>=] 0, Y; v21: Int = sub Y, 1; v22: Int = add_checked v21, 9 resume(X)
        v23: Bool = cmp[u<] 9, X; v24: Bool = cmp[u<] v22, X; v25: Bool = and v23, v24; v26: Bool = or v20, v25
        guard v26 resume(X)"""
    assert_rewrites(
        hoist_bounds_checks,
        loop("v1: Int = add_checked v10, 9 resume(); v2: Int = guard_index v1, X resume()", "anchor resume(X)"),
        loop("v1: Int = add v10, 9; v2: Int = assume v1", f"anchor resume(X); {ends}"),
    )


@pytest.mark.parametrize("index", ["mul v10, v10", "xor v10, 1", "load[0/8/items] v10"])
def test_bounds_of_what_is_not_linear_stay(index):
    assert_leaves(
        hoist_bounds_checks, loop(f"v1: Int = {index}; v2: Int = guard_index v1, X resume()", "anchor resume()")
    )


def test_the_last_value_of_a_counter_needs_no_phi():
    text = loop("guard C resume(v13)").replace("v11: Bool", "v13: Int = phi X, v10; v11: Bool")
    assert after(derive_from_counters, text).count("phi") == 1 < unchanged(text).count("phi")


@pytest.mark.parametrize(
    ("body", "is_vectorised"),
    [
        ("v1: Int = element[8] X, v10; store[0/8/bytes] v1, v10", True),
        ("v1: Int = element[16] X, v10; store[0/8/bytes] v1, v10", False),
        ("v0: Int = sub 5, v10; v1: Int = element[8] X, v0; store[0/8/bytes] v1, v10", False),
        ("v0: Int = guard_index v10, X resume(); v1: Int = element[8] X, v0; store[0/8/bytes] v1, v10", False),
        ("v1: Int = element[8] X, v10; store[0/8/bytes] v1, v10; call[anything]", False),
    ],
)
def test_vectorise(body, is_vectorised):
    graph = graph_of(loop(body))
    vectorise(graph)
    assert bool(graph.vector_loops) == is_vectorised


ITEM = "v1: Object = load_ref[0/8/items] X"
BOX = "v1: Object = box F, null"
READ = "v2: Float = unbox_float v1"


@pytest.mark.parametrize(
    "counted",
    [
        f"{ITEM}; {READ}; exit resume()",
        f"{ITEM}; incref v1; return v1",
        f"{ITEM}; incref v1; call[anything]; {READ}; decref v1; exit resume()",
        f"{BOX}; return v1",
        f"{BOX}; incref v1; init[0/8/items] X, v1; return v1",
        f"{BOX}; guard C resume() release(v1); return v1",
        f"{BOX}; branch C -> b1 b2; b1:; return v1; b2:; decref v1; exit resume()",
    ],
    ids=["borrowed", "returned", "lender may change", "handed over", "two owners", "exit", "one branch"],
)
def test_refcounts(counted):
    bare = counted.replace("incref v1;", "").replace("decref v1;", "").replace(" release(v1)", "")
    assert_rewrites(insert_refcounts, bare, counted)
