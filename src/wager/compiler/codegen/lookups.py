"""Inline machine code for the usual case of some stubs, which are called for the rest."""

from __future__ import annotations

from collections.abc import Callable

from wager.compiler.codegen.linker import DATA
from wager.compiler.codegen.module import LIKELY, Function
from wager.compiler.codegen.objects import field, incref
from wager.cpython.layout import (
    ASCII_STATE,
    IMMORTALS,
    INT_OBJECT_SIZE,
    LARGEST_CACHED_INT,
    MONITORING,
    SMALLEST_CACHED_INT,
    THREAD_BREAKER,
    UNTRACKED_DICTS,
    WATCHED_DICTS,
    L,
)
from wager.snapshot.shared import DICT_TAG_STEP, G


def _or_else(f: Function, usual: str, slow: str, stub: str, *args: str) -> str:
    done, arrivals = f.fresh(), [(usual, f.label)]
    f.jump(done)
    f.start(slow)
    arrivals.append((f.call(stub, *args), slow))
    f.jump(done)
    f.start(done)
    return f.phi(arrivals)


def name_cell(f: Function, finder: str, cache: str, table: str, entries: str, count: str, name: str) -> str:
    """The cache holds the index at which the name was last found."""
    slow, index = f.fresh(), f.load(cache, 0)
    f.only_if(f.compare("ult", index, count), slow, LIKELY)
    entry = f.emit(f"add i64 {entries}, {f.emit(f'shl i64 {index}, 4')}")
    f.only_if(f.compare("eq", f.load(entry, 0), name), slow, LIKELY)
    return _or_else(f, f.emit(f"add i64 {entry}, 8"), slow, finder, table, name, cache)


def name_absent(f: Function, cache: str, table: str, version: str, name: str) -> str:
    """The cache holds a version of the keys that lacked the name."""
    slow = f.fresh()
    f.only_if(f.compare("eq", f.load(cache, 0), version), slow, LIKELY)
    return f.compare("ne", _or_else(f, "1", slow, "lacks_name", table, name, cache), 0)


def box_int(f: Function, raw: str) -> str:
    slow, rank = f.fresh(), f.emit(f"sub i64 {raw}, {SMALLEST_CACHED_INT}")
    f.only_if(f.compare("ule", rank, LARGEST_CACHED_INT - SMALLEST_CACHED_INT), slow)
    cached = f.emit(f"add i64 {f.module.symbol('small_ints')}, {f.emit(f'mul i64 {raw}, {INT_OBJECT_SIZE}')}")
    if not IMMORTALS:
        incref(f, cached)
    return _or_else(f, cached, slow, "box_int", raw, "0")


def pending(f: Function) -> str:
    if THREAD_BREAKER:
        return f.load("%thread", L.breaker.offset, 1, volatile=True)
    return f.load(f.module.symbol("interpreter"), L.breaker.offset, L.breaker.size, volatile=True)


def _settle(f: Function, thread: str) -> str:
    slow, shared = f.fresh(), f.module.symbol("shared")
    if MONITORING:
        if THREAD_BREAKER:
            version = f.emit(f"ashr i64 {field(f, thread, L.breaker)}, 8")
        else:
            version = field(f, f.module.symbol("interpreter"), L.interpreter_monitoring)
        is_alone = f.compare("eq", version, field(f, shared, G.approved_version))
    else:
        is_alone = f.compare(
            "eq", f.emit(f"or i64 {field(f, thread, L.thread_tracer)}, {field(f, thread, L.thread_profiler)}"), 0
        )
    f.only_if(is_alone, slow, LIKELY)
    hook = f.load(field(f, shared, G.hook_place), 0)
    f.only_if(f.compare("eq", hook, 0 if MONITORING else f.module.symbol("frame_hook")), slow, LIKELY)
    f.store(shared, G.running.offset, f.module.symbol(DATA))
    return _or_else(f, "1", slow, "settle", thread, f.module.symbol(DATA))


def _after_call(f: Function, thread: str, result: str) -> str:
    slow = f.fresh()
    f.only_if(f.compare("eq", pending(f), 0), slow, LIKELY)
    return _or_else(f, result, slow, "after_call", thread, result)


def _make_iterators_real(f: Function, frame: str, slots: str) -> str:
    slow = f.fresh()
    f.only_if(f.compare("eq", f.emit(f"and i64 {slots}, 2"), 0), slow, LIKELY)
    return _or_else(f, "0", slow, "make_iterators_real", frame)


def _text_equal(f: Function, left: str, right: str) -> str:
    slow, is_same = f.fresh(), f.compare("eq", left, right)
    are_unlike = f.compare("ne", field(f, left, L.str_length), field(f, right, L.str_length))
    f.only_if(f.emit(f"or i1 {is_same}, {are_unlike}"), slow)
    return _or_else(f, f.emit(f"zext i1 {is_same} to i64"), slow, "text_equal", left, right)


def _sole_character(f: Function, text: str) -> str:
    slow, state = f.fresh(), f.emit(f"and i64 {field(f, text, L.str_state)}, {ASCII_STATE}")
    f.only_if(f.compare("eq", state, ASCII_STATE), slow, LIKELY)
    is_sole = f.compare("eq", field(f, text, L.str_length), 1)
    return _or_else(
        f, f.emit(f"select i1 {is_sole}, i64 {field(f, text, L.ascii_items)}, i64 -1"), slow, "sole_character", text
    )


def _list_append(f: Function, target: str, item: str) -> str:
    slow, length = f.fresh(), field(f, target, L.size)
    f.only_if(f.compare("slt", length, field(f, target, L.list_capacity)), slow, f.module.weights(90))
    f.store(f.emit(f"add i64 {field(f, target, L.list_items)}, {f.emit(f'shl i64 {length}, 3')}"), 0, item)
    f.store(target, L.size.offset, f.emit(f"add i64 {length}, 1"))
    return _or_else(f, "1", slow, "list_append", target, item)


def _prepare_dict(f: Function, table: str, may_hold_containers: str) -> str:
    slow, shared = f.fresh(), f.module.symbol("shared")
    f.only_if(f.compare("ne", table, 0), slow, LIKELY)
    if WATCHED_DICTS:
        f.only_if(f.compare("eq", f.load(table, L.dict_version.offset, 1), 0), slow, LIKELY)
    if UNTRACKED_DICTS:
        is_ready = f.compare("uge", field(f, table, L.gc_next), may_hold_containers)
        f.only_if(is_ready, slow, LIKELY)
        tag = f.emit(f"sub i64 {field(f, shared, G.dict_version)}, {DICT_TAG_STEP}")
        f.store(shared, G.dict_version.offset, tag)
        f.store(table, L.dict_version.offset, tag)
    return _or_else(f, "1", slow, "prepare_dict", table, may_hold_containers)


SHORT_CUTS: dict[str, Callable[..., str]] = {
    "settle": _settle,
    "prepare_dict": _prepare_dict,
    "text_equal": _text_equal,
    "sole_character": _sole_character,
    "list_append": _list_append,
    "after_call": _after_call,
    "make_iterators_real": _make_iterators_real,
}
