"""match statements, over subjects of every kind."""
from _collections import deque
from _probing import NAN, each, note, probed


class Point:
    __match_args__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y

    def __repr__(self):
        return f"{type(self).__name__}({vars(self)})"


class Flipped(Point):
    __match_args__ = ("y", "x")


class Lazy(Point):
    def __init__(self):
        self.x = 0

    @property
    def y(self):
        note("y")
        raise AttributeError


class Short(Point):
    __match_args__ = ("x",)


class Table(dict):
    def get(self, key, default):
        note(key)
        return 1


class Limits:
    TOP = 9


SUBJECTS = each(0, 1, 1.0, True, False, None, 9, 2**64, NAN, "add", "ab", b"ab", (), [1], (1, 2), [1, 2, 3, 4], ("add", 1, 2), ["add", (1, 2), 3], range(2), deque([1, 2]), {}, {"kind": 1}, {"kind": "a", "size": 2, 3: 4}, Table(a=1, b=2), Point(0, 0), Point(0, 5), Point(2, 2), Point(Point(1, 2), 3), Flipped(0, 5), Lazy(), Short(1, 2))


@probed(each(1, "add"), SUBJECTS)
def literals(subject):
    match subject:
        case True:
            return "true"
        case 0 | 1:
            return "bit"
        case None:
            return "none"
        case "add" | b"ab" as word:
            return word
        case Limits.TOP:
            return "top"
        case int(n) | float(n) if n > 5:
            return "large", n


@probed(each((1, 2), ["add", 1, 2]), SUBJECTS)
def sequences(subject):
    match subject:
        case []:
            return "empty"
        case ["add", (a, b), c]:
            return a + b + c
        case ["add", a, b]:
            return a + b
        case [a, b] if note(a) or a > 0:
            return b, a
        case [first, *middle, last]:
            return first, middle, last
        case [*_, last]:
            return last
    return locals()


@probed(each({"kind": 1}), SUBJECTS)
def mappings(subject):
    match subject:
        case {"kind": str(kind), "size": size, **rest}:
            return kind, size, rest
        case {"kind": 1}:
            return "one"
        case {}:
            return "some mapping"


@probed(each(Point(0, 5), Point(2, 3)), SUBJECTS)
def classes(subject):
    match subject:
        case Short(x, y):
            return "never"
        case Flipped(5, x):
            return "flipped", x
        case Point(0, 0):
            return "origin"
        case Point(x=0, y=y):
            return "axis", y
        case Point(Point(x, _), y) | Point(x, y) if x != y:
            return x, y
        case Point():
            return "other"


from collections import OrderedDict, namedtuple

from _probing import Noisy, repeat

Span = namedtuple("Span", "low high")


class Shape:
    __match_args__ = ("width", "height")

    def __init__(self, width, height):
        self.width, self.height = width, height


class Lazy(Shape):
    def __init__(self):
        self.height = Noisy("height")

    @property
    def width(self):
        return 3


def classify(subject):
    match subject:
        case Span(low, high=9):
            return "span", low
        case Shape(0, height):
            return "line", height
        case Shape(width, height):
            return "shape", width, height
        case int(n) | float(n):
            return "number", n
        case str():
            return "text"
        case {"kind": "pair", "items": [first, second]}:
            return "pair", first, second
        case {"kind": kind, **rest}:
            return kind, rest


@repeat
def class_and_mapping_patterns(turn):
    subjects = [Span(1, 9), Span(1, 2), Shape(0, turn), Shape(turn, 2.5), turn, 0.5, True, "a", None]
    subjects += [{"kind": "pair", "items": (1, turn)}, {"kind": 1, "more": 2}, {}]
    if turn == 20:
        del subjects[2].height
    if turn in (25, 60):
        subjects += [Lazy(), OrderedDict(kind=3)]
    Shape.__match_args__ = {30: ("width", "width"), 35: ["width"], 40: ("width",), 45: ("height", "width")}.get(turn, Shape.__match_args__) if turn % 5 == 0 else ("width", "height")
    return [classify(subject) for subject in subjects]
