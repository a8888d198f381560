"""Calls of classes, including the objects that escape only on a rare path."""
from _probing import each, note, probe, repeat


class Shown:
    def __repr__(self):
        return f"{type(self).__name__}{vars(self)}"


class Point(Shown):
    def __init__(self, x, y=0.5):
        self.x = x
        self.y = y


class Child(Point):
    def __init__(self, x):
        self.z = x
        super().__init__(x + 1, y=x)


class Returning(Shown):
    def __init__(self, x):
        return None if x < 5 else x


class Leaking(Shown):
    def __init__(self, x):
        self.before = x
        if x > 5:
            note(self)
        self.after = 1 // (x - 7)


class Chooser(Shown):
    def __new__(cls, x):
        return super().__new__(cls) if x < 5 else x

    def __init__(self, x):
        self.x = x


class Meta(type):
    def __call__(cls, x):
        return "metaclass"


class Managed(metaclass=Meta):
    pass


class Abstract(Point):
    pass


class Failure(Exception):
    def __init__(self, x):
        self.x = x


Abstract.__abstractmethods__ = frozenset(["x"])
CLASSES = [Point, Child, Returning, Leaking, Chooser, Shown, Managed, Abstract, Failure, int, float, str, list, bool]
probe(lambda which, x: CLASSES[which](x), [(which, 1) for which in range(5)], [(which, x) for x in (1, 6, 7, 0.5) for which in range(len(CLASSES))])
probe(lambda x: (Point(x, x), Point(y=x, x=1), Shown(), Point(Point(x)).x.x), each(1), each(2**70, 0.5, None))


@repeat
def escapes_on_a_rare_path(turn):
    for i in range(6):
        point = Point(i, turn)
        pair = (point, point)
        point.x += 0.5
        if (turn + i) % 13 == 12:
            note((pair, pair[0] is pair[1]))
            point.y = "changed after escaping"


@repeat
def refers_to_itself(turn):
    first = Point(turn)
    second = Point(first)
    first.y = second
    total = first.y.x.x * 2**58
    return total, second.x.y is second


@repeat
def carried_round_the_loop(turn):
    current = previous = Point(0, 1)
    for i in range(turn + 30):
        previous, current = current, Point(current.y, current.x + current.y)
    return previous, current, previous is current


@repeat
def merged_from_two_branches(turn):
    first = Point(1)
    second = first if turn % 3 else Point(1)
    second.x += 1
    return first.x, first is second, first == second


@repeat
def class_is_changed(turn):
    if turn == 20:
        Point.__init__ = lambda self, x: setattr(self, "other", x)
    if turn == 30:
        Point.__setattr__ = lambda self, name, value: note(name)
    if turn == 50:
        Point.__new__ = lambda cls, x: "new"
    return Point(turn)


class Cell:
    def __init__(self, value):
        self.value = value


@repeat
def made_on_one_path_only(turn):
    unused = None
    if turn % 2:
        unused = Cell((turn, 1))
    print(end="")
    del unused


class Bag(list):
    pass


class Table(dict):
    pass


@repeat
def derived_containers(turn):
    if turn == 30:
        Bag.__init__ = lambda self: self.append("made")
    bag, table = Bag(), Table()
    bag.append(turn)
    table[turn] = table.label = bag
    return type(bag), table, vars(table)
