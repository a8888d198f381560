"""Method lookup: inheritance, super(), class and static methods, and changes to all of them."""
from _probing import each, note, probe, repeat


class Base:
    label = "base"

    def name(self, n):
        return "Base", n

    def chain(self, n):
        return [n]

    @classmethod
    def kind(cls, n):
        return cls.__name__, cls.label

    @staticmethod
    def helper(n):
        return n + 1

    @property
    def size(self):
        return 1


class Left(Base):
    label = "left"

    def chain(self, n):
        return super().chain(n + 1) + ["Left"]

    @classmethod
    def kind(cls, n):
        return super().kind(n), "Left"

    @property
    def size(self):
        return super().size + 1


class Right(Base):
    def name(self, n):
        return "Right", n

    def chain(self, n):
        return super(Right, self).chain(n * 2) + ["Right"]


class Both(Left, Right):
    pass


class Odd(Base):
    name = staticmethod(lambda n: "static")
    chain = str
    helper = lambda self, n: "bound"


class Stack(list):
    def append(self, item):
        super().append(item * 2)


class Meta(type):
    def __instancecheck__(cls, instance):
        note("checked")
        return instance == 1


class Virtual(metaclass=Meta):
    pass


class Pretender:
    __class__ = Left


ITEMS = [Base(), Left(), Right(), Both(), Odd(), Left()]
ITEMS[5].name = lambda n: "from the instance"
ALL = each(*range(6))

probe(lambda i: (ITEMS[i].name(i), ITEMS[i].chain(i)), ALL[:2], ALL)
probe(lambda i: (ITEMS[i].kind(i), ITEMS[i].helper(i), ITEMS[i].size, type(ITEMS[i]).kind(i), Base.helper(i)), ALL[:2], ALL)

SUBJECTS = [*ITEMS, 1, True, 1.0, None, Pretender(), Stack()]
probe(lambda i: (isinstance(SUBJECTS[i], Left), isinstance(SUBJECTS[i], (int, list)), isinstance(SUBJECTS[i], Virtual), type(SUBJECTS[i]) is Left, callable(SUBJECTS[i])), each(1, 6), each(*range(12)))


@repeat
def bound_methods(turn):
    item = ITEMS[turn // 9 % 4]
    method = item.name
    return method(1), method.__self__ is item, method == item.name, method is item.name


@repeat
def builtin_methods(turn):
    row = Stack() if turn % 5 == 4 else []
    add = row.append
    for i in range(4):
        row.append(i)
        add(i)
    list.append(row if turn % 7 < 6 else (), 9)
    return row


def rebind(turn):
    if turn % 10 == 9:
        Base.name = lambda self, n: ("rebound", turn)
    return turn


repeat(lambda turn: ITEMS[1].name(rebind(turn)))


@repeat
def hierarchy_changes(turn):
    item = ITEMS[3]
    if turn == 10:
        item.chain = lambda n: "shadowed"
    if turn == 20:
        del item.chain
    if turn == 30:
        Both.__bases__ = (Right,)
    if turn == 40:
        del Right.chain
    if turn == 60:
        del Base.chain
    return isinstance(item, Left), item.size, item.chain(turn)


class Left:
    def name(self):
        return "left"


class Right:
    def name(self):
        return "right"


def names(subject, count):
    found = []
    for i in range(count):
        if i % 2:
            found.append(subject.name())
    return found


@repeat
def a_check_that_stays_in_its_loop(turn):
    """Once the check of the type cannot be hoisted, nothing that depends on it may be."""
    return names(Left(), 4), names(Right(), 4), [names(odd, 1) for odd in (turn, None, "", 0.5, [], (), {}, len)]
