"""The running interpreter's structures (`L`) and the traits in which versions differ."""

from wager.cpython.memory import Fields
from wager.cpython.offsets import CHANGES
from wager.cpython.support import MACHINE, VERSION

# Structures that CPython keeps out of its headers. The start-up probe checks them.
_PRIVATE = {
    "gc_next": (-16, 8),
    "gc_previous": (-8, 8),
    "bytes_hash": (24, 8),
    "tuple_hash": (24, 8),
    "young_threshold": (16, 4),
    "young_count": (20, 4),
    "instance_dict": (-24, 8),
    "range_start": (16, 8),
    "range_stop": (24, 8),
    "range_step": (32, 8),
    "range_length": (40, 8),
    "memo_is_typed": (64, 4),
    "memo_table": (72, 8),
    "memo_hits": (80, 8),
    "memo_function": (88, 8),
    "memo_limit": (96, 8),
    "memo_misses": (104, 8),
    "iterator_index": (16, 8),
    "iterator_sequence": (24, 8),
    "enumerate_index": (16, 8),
    "enumerate_source": (24, 8),
    "zip_sources": (24, 8),
    "reused_tuple": (32, 8),
    "zip_strict": (40, 4),
    "random_index": (16, 4),
    "random_state": (20, 4),
    "super_class": (16, 8),
    "super_instance": (24, 8),
    "array_items": (24, 8),
    "array_description": (40, 8),
    "table_iterator_source": (16, 8),
    "table_iterator_size": (24, 8),
    "table_iterator_position": (32, 8),
    "set_iterator_left": (40, 8),
    "dict_iterator_pair": (40, 8),
    "dict_iterator_left": (48, 8),
    "getter_index": (16, 8),
    "deque_limit": (64, 8),
    "default_factory": (48, 8),
    "extra_count": (0, 8),
    "extra_items": (8, 8),
}

if VERSION >= (3, 12):
    _PRIVATE |= {"counter_next": (16, 8), "counter_step": (24, 8), "counter_left": (32, 8), "instance_values": (-24, 8)}
else:
    _PRIVATE |= {"counter_index": (16, 8), "counter_next": (24, 8), "counter_step": (32, 8), "counter_left": (40, 8)}
    _PRIVATE |= {"instance_values": (-32, 8)}

_PUBLIC = {name: place for version, changes in CHANGES.items() if version <= VERSION for name, place in changes.items()}
L = Fields({name: place for name, place in _PUBLIC.items() if place} | _PRIVATE)

MONITORING = VERSION >= (3, 12)
"""Hooks are `sys.monitoring` callbacks, not a trace function and a frame hook."""
IMMORTALS = VERSION >= (3, 12)
"""A negative 32-bit reference count is never changed."""
TAGGED_INT_SIZE = VERSION >= (3, 12)
"""An int's size is `digits << 3 | sign`, where sign is 0, 1 for zero, or 2 for negative."""
INDEXED_COUNTER = VERSION < (3, 12)
"""A range iterator keeps its first value and length, and counts up an index."""
WATCHED_DICTS = VERSION >= (3, 12)
"""`dict_version` holds watcher bits, where it held a tag that changed on every store."""
INTERPRETER_POPS = VERSION >= (3, 12)
"""`_PyEval_EvalFrameDefault` clears and pops the frame that it was given."""
THREAD_BREAKER = VERSION >= (3, 13)
"""The eval breaker and the current frame are in the thread state."""
STACK_POINTER = VERSION >= (3, 14)
"""`frame_stack` is a pointer, not a count of slots."""
RESUMES_AT_POSITION = VERSION >= (3, 13)
"""The interpreter starts at `frame_position`, not one unit after it."""
INLINE_VALUES = VERSION >= (3, 13)
"""An instance's values follow its header, where they hung from a pointer before it."""
TAGGED_VALUES = VERSION == (3, 12)
"""One word holds either an instance's dict, or one less than the address of its values."""
LOGS_STACK_TOP = VERSION not in ((3, 12), (3, 13))
"""A frame's stack top is valid when it is about to run an instruction that is being watched."""
C_DEPTH_PER_RUN = 2 * (VERSION in ((3, 12), (3, 13)))
"""What a run of the interpreter takes from a count that limits recursion in C."""
SHARED_COLLECTIONS = VERSION == (3, 12)
"""A collection that one thread has made due is run by whichever next looks at the eval breaker."""
COUNTS_THREADS_LATE = VERSION >= (3, 13)
"""In some patch releases, `os.fork` warns of threads that its own handlers have started in the parent."""
LOOP_POPS = VERSION < (3, 14)
"""`FOR_ITER` itself pops a spent iterator."""
PAIRED_ITERATORS = VERSION >= (3, 15)
"""Over an iterator on the stack lies null; or a sequence stands in for its iterator, under a tagged index."""
LAZY_IMPORTS = VERSION >= (3, 15)
"""A global may be a placeholder, which imports its module when it is loaded."""
NULL_UNDER_CALLABLE = VERSION < (3, 13)
"""A plain call's empty stack entry lies under the callable, not over it."""
TAGGED_SLOTS = VERSION >= (3, 14)
"""A frame slot with its low bit set holds no reference count."""
UNTRACKED_DICTS = VERSION < (3, 14)
"""A dict is unknown to the collector until it holds a container."""
HASHED_TUPLES = VERSION >= (3, 14)
"""A tuple remembers its hash."""
MIXED_COMPLEX = VERSION >= (3, 14)
"""A real number is not made complex before arithmetic with one."""
FUSED_PRODUCTS = MACHINE != "x86_64"
"""The C compiler may have fused the multiplications and additions in CPython's own formulas."""
COMPENSATED_SUM = VERSION >= (3, 12)
EXPORTS_HELPERS = VERSION >= (3, 13)
"""The interpreter's own helpers for frames, pending work and monitoring events are exported."""

COUNTS_C_CALLS = VERSION < (3, 12)
"""A call through a class or a comparison takes one more level of the recursion limit."""
VERSIONED_CODE = VERSION >= (3, 13)
"""A new function takes its version from its code."""
GENERATORS_CHECK_ERRORS = VERSION >= (3, 12)
"""A generator's own bytecode turns StopIteration into RuntimeError."""
STAR_CALLS_HAND_OVER = VERSION >= (3, 12)
"""The tuple and dict of `f(*args, **kwargs)` are released before a Python function runs."""
SENDING_KEEPS_RECEIVER = VERSION >= (3, 12)
CREATED, SUSPENDED, DELEGATING, EXECUTING, CLEARED = (
    (0, 1, 2, 4, 5) if VERSION >= (3, 15) else (253, 254, 255, 0, 4) if VERSION >= (3, 13) else (254, 255, 255, 0, 4)
)
OWNED_BY_GENERATOR = 1

EMPTY_SLOT = 1 if TAGGED_SLOTS else 0
DIGIT_BITS = 30
SMALLEST_CACHED_INT, LARGEST_CACHED_INT = -5, 1024 if VERSION >= (3, 15) else 256
INT_OBJECT_SIZE = 32
CELL_SLOT = 0x40
GENERAL_KEYS, UNICODE_KEYS = 0, 1
INLINE_VALUES_FLAG, MANAGED_DICT_FLAG, HEAP_TYPE_FLAG = 1 << 2, 1 << 4, 1 << 9
SEQUENCE_FLAG, MAPPING_FLAG, IMMUTABLE_TYPE_FLAG, METHOD_DESCRIPTOR_FLAG = 1 << 5, 1 << 6, 1 << 8, 1 << 17
ABSTRACT_FLAG, TUPLE_FLAG, EXCEPTION_FLAG, TYPE_FLAG = 1 << 20, 1 << 26, 1 << 30, 1 << 31
COLLECTED_FLAG, MATCH_SELF_FLAG = 1 << 14, 1 << 22
OBJECT_MEMBER = 16
EXTRA_INDEX_REQUEST = "PyUnstable_Eval_RequestCodeExtraIndex" if VERSION >= (3, 12) else "_PyEval_RequestCodeExtraIndex"
OWNED_BY_INTERPRETER = 3
"""A frame with this owner, or a later one, runs no code of the program."""
ASCII_ITERATOR = "_PyUnicodeASCIIIter_Type"
ASCII_STATE = 0x60
"""The bits of `str_state` that say the text is compact and ASCII."""
