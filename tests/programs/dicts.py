"""Dict lookups and updates with every kind of key, and dicts that change while they are read."""
from _probing import NAN, each, note, pairs, probe, probed, repeat


class Collider:
    """Has the hash of another key, so a lookup of that key must call it."""

    def __init__(self, like, equal, action=None):
        self.like, self.equal, self.action = like, equal, action

    def __hash__(self):
        return hash(self.like)

    def __eq__(self, other):
        note("eq")
        if self.action:
            self.action()
        return self.equal

    def __repr__(self):
        return f"Collider({self.like!r})"


class Text(str):
    def __hash__(self):
        return 1


class Missing(dict):
    def __missing__(self, key):
        return 100

    def __repr__(self):
        return "Missing()"


class Record:
    def __init__(self):
        self.key = 1


MIXED = {1: 1, -1: 2, -2: 3, 0: 4, 2**61 - 1: 5, 2**64: 6, 2.5: 7, "key": 8, (1, 2): 9, (1, "a"): 10, NAN: 11}
TABLES = [MIXED, {}, {"key": 1, "\u20ac": 2}, {1.0: 1, (1.0, 2.0): 2}, {Collider(1, False): 1, Collider("key", True): 2, Collider((1, 2), False): 3}, {i * 1024: i for i in range(12)}]
KEYS = [1, True, 1.0, -1, -2, 0, 2**61 - 1, 2**61, 2**64, 7168, "key", "".join(["k", "ey"]), "\u20ac", Text("key"), (1, 2), (1, 2.0), (2, 1), NAN, [], (1, [])]
CASES = pairs(TABLES, KEYS)
WARM = [(MIXED, 1), ({"key": 1}, "key"), (MIXED, (1, 2))]

probe(lambda table, key: table[key], WARM, CASES + [(Missing(), 1), (Missing(), "key")])
probe(lambda table, key: (table.get(key), table.get(key, 0), table[key] if key in table else "absent"), WARM, CASES)
probe(lambda table, key: (table.setdefault(key, 0), table.pop(key), table.pop(key, None), len(table)), WARM[:2], CASES)
probe(lambda table, a, b: ((a, b) in table, table[a, b]), [(MIXED, 1, 2)], [(table, a, b) for table in TABLES for a, b in pairs([1, 2, True, 2.0, "a", -1])])


@probed(WARM, CASES)
def update(table, key):
    table[key] = table.get(key, 0) + 1
    table[key] += 0.5
    note(table[key])
    del table[key]
    table[key] = 0


@repeat
def grows_through_every_index_width(turn):
    table = {}
    for i in range(40_000 if turn == 69 else turn * 4):
        table[i * 7] = i
        if i % 3 == 2:
            del table[i * 7 - 7]
    return len(table), sum(table.get(i, -1) for i in range(0, len(table) * 9, 5)), list(table)[-3:]


@repeat
def comparison_changes_the_dict(turn):
    table = {}
    table[Collider(5, False, table.clear) if turn % 4 == 3 else 4] = 1
    table[5] = 2
    table[5] += 1
    return table


@repeat
def value_changes_between_two_lookups(turn):
    table = {"a": 1, "b": 2}
    other = table if turn % 4 == 3 else dict(table)
    if "a" in table:
        other["b"] += table["b"]
        del other["a"]
        return table["b"], table["a"]


@repeat
def instance_dicts(turn):
    record = Record()
    table = vars(record) if turn % 3 == 2 else {"key": 1}
    table["key"] += 1
    table["other"] = record.key
    return [item for item in table.items()], record.key


CHANGES = [lambda t: None, lambda t: t.update({9: 9}), lambda t: t.pop(5), lambda t: t.clear(), lambda t: t.update({5: "new"}), lambda t: t.update({9: t.pop(0)}), lambda t: t.update({9: t.pop(5)})]


@probed([(dict.items, 0), (dict.values, 0), (iter, 0)], pairs([dict.items, dict.keys, dict.values, iter, reversed], range(len(CHANGES))))
def changed_while_iterated(view, which):
    table, count = dict.fromkeys(range(6), 0.5), 0
    for item in view(table):
        note(item)
        count += 1
        CHANGES[which if count == 5 else 0](table)


@probed(each(MIXED), each(*TABLES, Missing(a=1), None))
def views_and_displays(table):
    for key, value in table.items():
        table[key] = value * 2
    return {**table, 1: 0, bool(table): "last"}, {value: key for key, value in table.items()}, not table


import gc

from _probing import each, probed


@probed([(1,)], each(2, "a", [], (1, 2), None))
def displays(value):
    first, second = {"a": value, "b": 2, "c": value}, {"a": 0, "x": 1, "c": 2}
    first["d"] = second["c"]
    del second["x"]
    return first, second, gc.is_tracked(first) or not gc.is_tracked(value) or type(value) is tuple


@probed([({"id": 1, "name": "x"},)], each({"name": 1, "id": 2}, {"name": 1}, {1: 2, "id": 3}, {"".join("id"): 4}, {}))
def records(record):
    record["id"] += 1
    return record["id"], record.get("name"), "name" in record
