"""Structures that the runtime and the native stubs both use."""

from wager.cpython.memory import Structure

G = Structure(
    """running eager extra_index calls_index attention main_thread planner_task wake questions worker
    approved_version young_age young_limit stack_key stack_owner stack_floor stack_span hook_wanted hook_pauses patience
    hook_place real_hook_place disable real_settrace real_set_local_events real_generator_next real_trace_memory
    dict_version second vacancy reserve spare_floats spare_float_count spare_ints spare_int_count
    spare_wide_ints spare_wide_int_count spare_widest_ints spare_widest_int_count call_floor has_roomy_ints
    array_type array_iterator_type view_iterator_type ndarray_type ufunc_type scalar_types numpy_errors memo_call
    plain_dealloc spare_containers spare_objects spare_instances templates spare_blocks
    block_owner compiled_nanoseconds saved_nanoseconds crossings logged_events failures
    planner_thread noted_thread notes note_count holds_collector held_count real_collect"""
)
"""The one block of global state, known as the symbol `shared`.

`running` is the unit whose own code, and nothing that it has called, holds the GIL.
`hook_place` is where the frame hook is kept; or, to keep compiled code from running, any other word that is set.
`second` carries a stub's second result, and `vacancy` the empty entry at which a probe of a set ended.
From `compiled_nanoseconds` to `failures` are totals for the ledger; a crossing is a call of a hook.
"""

PROFILE = Structure("budget entry loop_units sites")
"""Hangs from a code object. `sites` is the first of one pointer for each code unit; `entry` is a site of its own."""

SITE = Structure("count depth unit threshold is_loop operand_count operands")
"""Feedback for one instruction, and the compiled code that starts there."""

OPERAND = Structure("place name flags value types t1 t2 t3 t4 t5 t6 t7 callees c1 c2 c3 c4 c5 c6 c7")
"""`place` is a depth in the stack, or the complement of a local's index.
`name` is the attribute that is stored in it, if any.

Types, and callees' code, are held by weak reference. A C function is its method definition with the low bit set.
"""
CHOICE_LIMIT = 8
SOURCE, MOST_SOURCES = 1 << 20, 3
"""From this place up are the iterators inside an `enumerate` or `zip` on top of the stack."""

UNIT = Structure("function entries crossings failures nanoseconds saving profile counters")
"""The start of a compiled unit's data. `counters` is the first of one word for each guard. `saving` is a percentage."""

RECORD = Structure("parent child table chunk outer_chunk outer_top outer_limit cells")
"""What an exit works from. It is on the C stack, and leads to the records of the calls that are waiting."""

SUM_INTS, SUM_FLOATS, EXTREME, SEARCH, COLLECT, GATHER = range(6)
"""The kinds of builtin into which a generator can be fused."""

AS_SCALAR, AS_INT, AS_FLOAT, AS_UNSIGNED = range(4)
"""What a number really is, where it may be one of NumPy's or one of Python's."""

WIDE_OPERATORS = {
    "+": "Add",
    "-": "Subtract",
    "*": "Multiply",
    "&": "And",
    "|": "Or",
    "^": "Xor",
    "<<": "Lshift",
    ">>": "Rshift",
}
"""Those whose results can be left unworked, with CPython's names for them."""

NOTE, MOST_NOTES = Structure("nanoseconds unit code position"), 4096
"""For a report: where the program was at some moment."""

QUESTION = Structure("next code offset answered")
"""With `--eager`, a thread leaves one of these on its stack and waits on the semaphore `answered`."""

MANY_TYPES, SAW_NULL, SAW_SOLE, SAW_NEGATIVE, SAW_MEDIUM, SAW_BIG = (1 << bit for bit in range(6))
SAW_INT, VARIES, MANY_CALLEES, OTHER_GLOBALS, IS_CALLED, SAW_DICT, SAW_VALUES = (1 << bit for bit in range(6, 13))
SAW_ABSENT, SAW_PRESENT, SAW_UNSIGNED, SAW_STRIDED = (1 << bit for bit in range(13, 17))
"""An int is medium from 2**30, unsigned from 2**63, and big from 2**64 or up to -2**63."""

SPARE_SIZES, SPARE_DEPTH = 32, 15
"""Dead lists under this size are kept for reuse, this many of each."""
SPARES, SPARE_CLASSES = Structure("version count first"), 64
"""Dead instances of one version of a class, and for how many classes such a list is kept."""
TEMPLATE_COUNT = 128
"""Dicts kept to be copied by displays with the same keys."""
LONGEST_SPARE = 512
"""The memory of dead tuples and generators under this many bytes is kept for reuse."""
BLOCK_CLASSES, BLOCK_CLASS_BITS = 32, 8
"""One freed block of `malloc` is kept for each of this many classes of size."""
SAMPLE_DEPTH, MOST_SAMPLED = 6, 192
"""A sample holds this many frames of each thread, and this many in all."""
COLLECTOR_HOLD = 1 << 24
"""Taken from the count of young objects, so that no collection starts."""
DICT_TAG_STEP = 1 << 12
"""The bits of a dict's tag under this one are CPython's."""
FAILURE_COST = 40
"""What a failed guard takes from the logging budget, on top of the instructions that are then interpreted."""
PATIENCE = 3000
"""How many idle events the trace function sees before it removes itself."""
FRAME_ROOM = 4096
"""Bytes of the thread's frame stack that a unit may use for the frames that it inlines or calls."""
YOUNG_SLACK, MOST_YOUNG_SLACK, LONGEST_YOUTH = 8, 160, 16_000_000
"""Compiled code lets the youngest generation grow to this many times its threshold.

Past the first, it has only these nanoseconds more, which bounds the memory that garbage can hold.
"""
