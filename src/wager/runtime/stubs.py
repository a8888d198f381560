"""The native stubs in memory, and the block of state that they share with the runtime."""

from __future__ import annotations

import _tracemalloc
import gc
import sys
from itertools import chain

from wager.cpython.bytecode import COMPARISON_METHODS, COMPARISONS, OPERATOR_METHODS
from wager.cpython.layout import EXTRA_INDEX_REQUEST, LARGEST_CACHED_INT, MONITORING, SMALLEST_CACHED_INT, L
from wager.cpython.memory import INT, Structure
from wager.runtime.collector import YOUNG
from wager.runtime.facts import KNOWN_TYPES, Generator, TupleGetter
from wager.runtime.loader import Mapping
from wager.runtime.system import SHARED, address_of, allocate, as_int, c, c_string, function_at, words
from wager.snapshot.artefact import Artefact
from wager.snapshot.shared import (
    BLOCK_CLASSES,
    LONGEST_SPARE,
    MOST_YOUNG_SLACK,
    SPARE_CLASSES,
    SPARE_DEPTH,
    SPARE_SIZES,
    SPARES,
    TEMPLATE_COUNT,
    WIDE_OPERATORS,
    YOUNG_SLACK,
    G,
)

G.extra_index[SHARED] = as_int(getattr(c, EXTRA_INDEX_REQUEST)(0))
G.calls_index[SHARED] = 0 if MONITORING else as_int(getattr(c, EXTRA_INDEX_REQUEST)(address_of("free")))
G.main_thread[SHARED] = c.PyThreadState_Get()
while L.thread_next[G.main_thread[SHARED]]:  # The list ends with the oldest.
    G.main_thread[SHARED] = L.thread_next[G.main_thread[SHARED]]
G.block_owner[SHARED] = c.pthread_self()

_NAMES = {
    f"name_{name}": sys.intern(f"__{name}__")
    for name in ("enter", "exit", "import", "bool", "len", "class", "match_args")
}
_MIRRORED = dict(zip(COMPARISONS, (">", ">=", "==", "!=", "<", "<="), strict=True))
_COMPARISON_TABLE = [
    sys.intern(text) for sign in COMPARISONS for text in (COMPARISON_METHODS[_MIRRORED[sign]], sign, "")
]
_OPERATOR_TABLE = [
    sys.intern(text)
    for suffix in ("", "=")
    for sign, name in OPERATOR_METHODS.items()
    for text in (f"__r{name}__", "** or pow()" if sign + suffix == "**" else sign + suffix, f"__{name}__")
]
_RESERVE, _NEVER = 2 << 20, 1 << 60
_RAW_DOMAIN, _ALLOCATOR = 0, Structure("context malloc calloc realloc free")


class Stubs:
    def __init__(self, artefact: Artefact, is_new: bool) -> None:
        self.is_new = is_new
        """They did not come from the cache."""
        self.symbols = {symbol: id(kind) for kind, symbol in KNOWN_TYPES.items()}
        self.symbols |= {symbol: id(name) for symbol, name in _NAMES.items()}
        self.symbols |= {"shared": SHARED, "young": YOUNG, "small_ints": id(0), "nowhere": allocate(8)}
        self.symbols |= {"characters": words([id(chr(code)) for code in range(128)])}
        self.symbols |= {
            "operators": words(list(map(id, _OPERATOR_TABLE))),
            "comparisons": words(list(map(id, _COMPARISON_TABLE))),
        }
        self.symbols |= {f"small_int{value}": id(value) for value in range(SMALLEST_CACHED_INT, LARGEST_CACHED_INT + 1)}
        self.symbols |= {"chain": id(chain), "empty_tuple": id(()), "interpreter": c.PyInterpreterState_Get()}
        self.symbols["wide_operators"] = words([address_of(f"PyNumber_{name}") for name in WIDE_OPERATORS.values()])
        self.symbols["tuple_getter"] = id(TupleGetter)
        self.mapping = Mapping(artefact, self.symbols)
        self.symbols |= self.mapping.exports
        self.is_draft, self.polished = artefact.is_draft, set[str](() if artefact.is_draft else artefact.exports)
        self._names = set(artefact.exports)
        key = allocate(8)
        c.pthread_key_create(key, address_of("free"))
        G.stack_key[SHARED] = INT[key]
        G.plain_dealloc[SHARED] = L.type_dealloc[id(Stubs)]
        G.view_iterator_type[SHARED] = self.symbols["view_iterator"]
        G.spare_containers[SHARED] = allocate(8 * (SPARE_DEPTH + 1) * SPARE_SIZES)
        G.spare_objects[SHARED] = allocate(2 * LONGEST_SPARE)
        G.templates[SHARED] = allocate(8 * TEMPLATE_COUNT)
        G.spare_instances[SHARED] = allocate(SPARES.length * SPARE_CLASSES)
        G.reserve[SHARED] = c.malloc(_RESERVE)
        G.young_limit[SHARED] = MOST_YOUNG_SLACK * L.young_threshold[YOUNG]
        function_at(self.symbols["find_hook_place"])()
        self.stand_aside(False)
        G.real_trace_memory[SHARED] = self._stand_in(_tracemalloc.start, "on_trace_memory")
        G.real_collect[SHARED] = self._stand_in(gc.collect, "on_collect")
        self._keep_spare_blocks()
        G.real_generator_next[SHARED] = L.type_next[id(Generator)]
        L.type_next[id(Generator)] = self.symbols["generator_next"]
        self.doze = function_at(self.symbols["doze"])
        self.sample, self.attach = function_at(self.symbols["sample"]), function_at(self.symbols["attach"])

    def _stand_in(self, builtin: object, stub: str) -> int:
        """Gives the C function that the builtin called before."""
        definition = L.builtin_definition[id(builtin)]
        real, L.definition_function[definition] = L.definition_function[definition], self.symbols[stub]
        return real

    @property
    def drafts(self) -> set[str]:
        return self._names - self.polished

    def stand_aside(self, is_wanted: bool) -> None:
        """Compiled code stops at its next poll or foreign call, as it does for another frame hook."""
        is_aside = is_wanted or _tracemalloc.is_tracing()
        G.hook_place[SHARED] = SHARED + G.wake.offset if is_aside else G.real_hook_place[SHARED]

    def follow_collector(self) -> None:
        """While it is off, nothing waits for a collection, however many objects are young."""
        if not as_int(c.PyGC_IsEnabled()) or not L.young_threshold[YOUNG]:
            G.young_limit[SHARED], G.young_age[SHARED] = _NEVER, -_NEVER
        elif G.young_age[SHARED] < 0:
            G.young_limit[SHARED], G.young_age[SHARED] = YOUNG_SLACK * L.young_threshold[YOUNG], 0

    def _keep_spare_blocks(self) -> None:
        """Only if the allocator is plain `malloc`, so that blocks may pass between the two."""
        if (name := c._PyMem_GetCurrentAllocatorName()) and c_string(name) == b"pymalloc":
            G.has_roomy_ints[SHARED] = True
            G.spare_blocks[SHARED], allocator = allocate(16 * BLOCK_CLASSES), allocate(_ALLOCATOR.length)
            c.PyMem_GetAllocator(_RAW_DOMAIN, allocator)
            _ALLOCATOR.malloc[allocator] = self.symbols["take_block"]
            _ALLOCATOR.free[allocator] = self.symbols["give_block"]
            c.PyMem_SetAllocator(_RAW_DOMAIN, allocator)

    def improve(self, artefact: Artefact) -> Mapping:
        better = Mapping(artefact, self.symbols)
        self.mapping.redirect(better)
        self.symbols |= better.exports
        self.polished |= better.exports.keys()
        return better
