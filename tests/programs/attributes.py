"""Attributes of every kind, at sites that see one type and then many."""
from collections import namedtuple
from _probing import each, note, probe, probed, repeat


class Plain:
    def __init__(self):
        self.x, self.y = 1, 2.5


class Swapped:
    def __init__(self):
        self.y, self.x = 3, 4


class Slotted:
    __slots__ = ("y", "x")

    def __init__(self):
        self.x = 5


class Shared:
    x = 6


class Computed:
    @property
    def x(self):
        note("get")
        return 7

    @x.setter
    def x(self, value):
        note(("set", value))


class Fallback:
    @property
    def x(self):
        raise AttributeError("hidden")

    def __getattr__(self, name):
        return len(name)


class Intercepting(Plain):
    def __getattribute__(self, name):
        return 9

    def __setattr__(self, name, value):
        note((name, value))


class Descriptor:
    def __get__(self, instance, owner):
        return 10 if instance else 11


class Described:
    x = Descriptor()


class Listy(list):
    def __init__(self):
        self.x = 12


def materialised():
    item = Plain()
    vars(item)["x"] = 13
    return item


def replaced():
    item = Plain()
    item.__dict__ = {"z": 0, "x": 14}
    return item


def emptied():
    item = Plain()
    del item.x
    return item


def crowded():
    item = Swapped()
    for i in range(40):
        setattr(item, f"a{i}", i)
    return item


def module():
    item = type(__builtins__)("module")
    item.x = 15
    return item


Point = namedtuple("Point", "y x")
MAKERS = [Plain, Slotted, Shared, Computed, lambda: Point(1, 2), module, Swapped, Fallback, Intercepting, Described, Listy, materialised, replaced, emptied, crowded, lambda: Slotted.__new__(Slotted), lambda: type("Made", (Described,), {}), lambda: None]
ALL = each(*range(len(MAKERS)))


probe(lambda which: MAKERS[which]().x, ALL[:6], ALL)
probe(lambda which: (getattr(MAKERS[which](), "x", None), hasattr(MAKERS[which](), "y")), ALL[:1], ALL)


@probed(ALL[:4], ALL)
def update(which):
    item = MAKERS[which]()
    item.x += 1
    item.x = item.x * 0.5
    note(item.x)
    del item.x
    return item.x


@repeat
def more_and_more_types(turn):
    total = 0
    for item in [make() for make in MAKERS[: 2 + turn // 10]] * 2:
        total += item.x
    return total


@repeat
def dict_is_a_live_view(turn):
    item = Plain()
    view = item.__dict__ if turn % 3 == 2 else {}
    for i in range(5):
        item.x += 1
        view["y"] = item.y + item.x
    return item.x, item.y, view


class Bare:
    pass


@repeat
def order_of_insertion_is_kept(turn):
    item = Bare()
    if turn % 4 == 3:
        item.c = 0
    item.a, item.b = 1, 2
    if turn % 5 == 4:
        del item.a
    item.c = item.a = 3
    return vars(item)


@repeat
def two_names_for_one_object(turn):
    a = Plain()
    b = a if turn % 4 == 3 else Plain()
    for i in range(5):
        a.x = i
        b.x += 10
        note(a.x)


@repeat
def class_attribute_is_a_counter(turn):
    item = Shared()
    for i in range(5):
        Shared.x += 1
        if i == 3 and turn % 6 == 5:
            item.x = -1
        note(item.x)


@repeat
def class_changes_under_the_instance(turn):
    item = Plain()
    for i in range(5):
        if i == 3 and turn % 8 == 7:
            item.__class__ = (Swapped, Computed)[turn // 8 % 2]
        if (turn, i) == (50, 3):
            Plain.y = property(lambda self: "property", lambda self, value: None)
        note((item.x, item.y))
