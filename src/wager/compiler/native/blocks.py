"""CPython's raw allocator, with a few spare blocks for the main thread.

Once a process has a second thread, as wager's is, `malloc` takes a lock for each block that is over a kilobyte. The
`re` module asks for one in every match.
"""

from wager.compiler.native.language import below, c, inlined, stub
from wager.compiler.native.objects import SHARED
from wager.cpython.memory import WORD
from wager.snapshot.shared import BLOCK_CLASS_BITS, BLOCK_CLASSES, G

SMALLEST = 1024
SPAN = BLOCK_CLASSES << BLOCK_CLASS_BITS


@inlined
def spare_block_place(size: int) -> int:
    """The address of a block and its size, or zero if blocks of this size are not kept."""
    is_kept = below(size - SMALLEST, SPAN) and c.pthread_self() == G.block_owner[SHARED]
    return G.spare_blocks[SHARED] + 16 * (size - SMALLEST >> BLOCK_CLASS_BITS) if is_kept else 0


@stub
def take_block(context: int, size: int) -> int:
    place = spare_block_place(size)
    if place and WORD[place] and WORD[place + 8] >= size:
        spare = WORD[place]
        WORD[place] = 0
        return spare
    block: int = c.malloc(size if size else 1)
    return block


@stub
def give_block(context: int, block: int) -> None:
    size = c.malloc_usable_size(block)
    place = spare_block_place(size)
    if place:
        older = WORD[place]
        WORD[place] = block
        WORD[place + 8] = size
        block = older
    if block:
        c.free(block)
