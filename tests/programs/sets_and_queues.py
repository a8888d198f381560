"""Sets, defaultdict, Counter, deque and heapq."""
from collections import Counter, OrderedDict, defaultdict, deque
from heapq import heapify, heappop, heappush, heappushpop
from _probing import each, note, pairs, probe, probed, repeat


class Key:
    def __init__(self, value):
        self.value = value

    def __hash__(self):
        return hash(self.value)

    def __eq__(self, other):
        note("eq")
        return self.value == other

    def __lt__(self, other):
        note((self.value, other.value))
        return self.value < other.value

    def __repr__(self):
        return f"Key({self.value})"


MIXED = {1, -1, 9, 17, 2**61, "key", (1, 2), frozenset([1])}
CASES = pairs([MIXED, set(), frozenset(MIXED), {1.0, Key(9), Key("key"), Key((1, 2))}], [1, True, 1.0, -2, 9, 25, 2**61, "key", "".join(["k", "ey"]), (1, 2), (1, 2.0), {1}, [], Key(17)])
WARM = [(MIXED, 1), (MIXED, "key"), (MIXED, (1, 2))]
probe(lambda members, key: (key in members, key not in members, key in {1, 9, "key"}, len(members)), WARM, CASES)


@probed(WARM, CASES)
def add_and_remove(members, key):
    members.add(key)
    note(list(members))
    members.discard(key)
    note(key in members)
    members.add(key)
    members.remove(key)
    members.remove(key)


@repeat
def order_after_growth_and_removal(turn):
    members = set()
    for i in range(turn + 5):
        members.add(i * 37 % 101 - 20)
        members.add((i % 3, i % 5))
        members.discard(i * 11 % 101)
    return [member for member in members], members.pop(), members & {1, 17}, {i * 8 for i in range(turn)}


@repeat
def set_changes_while_iterated(turn):
    members = set(range(8))
    for member in members:
        note(member)
        if member == 5 and turn % 4 == 3:
            members.add(20)
            if turn % 8 == 7:
                members.remove(0)


def failing():
    raise LookupError("factory")


@probed(each(0), each(*range(8)))
def counting(which):
    table = (defaultdict(int), defaultdict(float), defaultdict(lambda: len(table)), defaultdict(None), defaultdict(failing), Counter(), OrderedDict(a=0, b=0, c=0), {})[which]
    note((table.get("a"), "a" in table))
    for key in "abcabca":
        table[key] += 1
    return list(table.items()), table["z"], len(table)


@repeat
def grouping(turn):
    groups = defaultdict(list)
    for i in range(8):
        if i == 5 and turn % 6 == 5:
            groups.default_factory = deque
        groups[i * turn % 7].append(i)
    return dict(groups)


@repeat
def queue(turn):
    items = deque([0], maxlen=3 if turn % 5 == 4 else None)
    for i in range(turn * 3):
        items.append(i)
        items.appendleft(-i)
        if i % 3 == 0:
            items.popleft()
    note((len(items), items[0], items[-1]))
    total = 0
    while items:
        total = total * 3 % 1009 + items.pop()
    return total, turn % 7 == 6 and items.popleft()


@probed(each([5, 3, 8, 1, 9], [(2, "b"), (1, "c"), (2, "a"), (0, "d")]), each([], [1, 1.0, True, 1, 0.5], [2**64, -1, 3, 2.5], [(1, 1.0), (1.0, 1), (1, True), (0, 0)], [(1, "a"), (1, 2)], [Key(3), Key(1), Key(2), Key(1)], [1, None]))
def heap_order(items):
    heap = []
    for item in items:
        heappush(heap, item)
        note(heap[:])
    heapify(items)
    note(heappushpop(items, heap[0]))
    while heap:
        note(heappop(heap))
    heappop(heap)
