"""Cyclic garbage is finalised on the program's own thread, however much the compiler allocates meanwhile."""
import gc
from _thread import get_ident

threads = set()


class Cycle:
    def __init__(self):
        self.itself = self

    def __del__(self):
        threads.add(get_ident())


gc.set_threshold(20)
for number in range(40):
    space = {}
    exec("def count(n):\n    return sum(i % 3 for i in range(n))", space)
    for _ in range(5):
        Cycle()
        space["count"](9)
    if number % 9 == 0:
        gc.collect()
print(threads == {get_ident()})
