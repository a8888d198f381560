"""What `heapq` does, for items that run no code of their own."""

from wager.compiler.native.containers import (
    list_append,
    list_pop,
)
from wager.compiler.native.keys import LESS, UNKNOWN, plain_order
from wager.compiler.native.language import stub
from wager.compiler.native.objects import (
    retain,
)
from wager.cpython.layout import L
from wager.cpython.memory import WORD


@stub
def heap_push(heap: int, item: int) -> int:
    """All comparisons come before any change, so that it can give up with nothing done."""
    place = L.size[heap]
    while place:
        order = plain_order(item, WORD[L.list_items[heap] + 8 * (place - 1 >> 1)])
        if order == UNKNOWN:
            return 0
        if order != LESS:
            break
        place = place - 1 >> 1
    if not list_append(heap, retain(item)):
        return 0
    items = L.list_items[heap]
    child = L.size[heap] - 1
    while child > place:
        WORD[items + 8 * child] = WORD[items + 8 * (child - 1 >> 1)]
        child = child - 1 >> 1
    WORD[items + 8 * place] = item
    return 1


@stub
def heap_pop(heap: int) -> int:
    """As `heapq` does it: down to a leaf along the smaller children, then back up to where the last item belongs."""
    count = L.size[heap] - 1
    items = L.list_items[heap]
    if count <= 0:
        return 0 if count else list_pop(heap, 0)
    place = 0
    while 2 * place + 1 < count:
        place = 2 * place + 1
        if place + 1 < count:
            order = plain_order(WORD[items + 8 * place], WORD[items + 8 * place + 8])
            if order == UNKNOWN:
                return 0
            place += order != LESS
    while place:
        order = plain_order(WORD[items + 8 * count], WORD[items + 8 * place])
        if order == UNKNOWN:
            return 0
        if order != LESS:
            break
        place = place - 1 >> 1
    moving = list_pop(heap, count)
    while place >= 0:
        displaced = WORD[L.list_items[heap] + 8 * place]
        WORD[L.list_items[heap] + 8 * place] = moving
        moving = displaced
        place = place - 1 >> 1
    return moving
