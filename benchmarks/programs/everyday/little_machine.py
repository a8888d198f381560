"""A stack machine with an assembler, run on a program that counts primes; and a trie with an LRU cache."""

import sys
from collections import OrderedDict

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
SOURCE = """
push 2; store n; push 0; store found
next: push 2; store d
try: load d; load d; mul; load n; greater; jump_if prime
load n; load d; mod; push 0; equal; jump_if done
load d; push 1; add; store d; jump try
prime: load found; push 1; add; store found
done: load n; push 1; add; store n; load limit; load n; greater; jump_if next
halt
"""


class Machine:
    def __init__(self, source):
        self.code, self.labels = [], {}
        for line in source.strip().splitlines():
            label, _, line = line.rpartition(":")
            self.labels[label] = len(self.code)
            for name, *args in map(str.split, line.split(";")):
                self.code.append((name, *(int(arg) if arg.isdigit() else arg for arg in args)))

    def run(self, **variables):
        self.stack, self.variables, self.counter = [], variables, 0
        while True:
            name, *args = self.code[self.counter]
            self.counter += 1
            if name == "halt":
                return self.variables
            elif name in ("add", "mul", "mod", "greater", "equal"):
                right, left = self.stack.pop(), self.stack.pop()
                self.stack.append(OPERATIONS[name](left, right))
            else:
                getattr(self, "do_" + name)(*args)

    def do_push(self, value):
        self.stack.append(value)

    def do_load(self, name):
        self.stack.append(self.variables[name])

    def do_store(self, name):
        self.variables[name] = self.stack.pop()

    def do_jump(self, label):
        self.counter = self.labels[label]

    def do_jump_if(self, label):
        if self.stack.pop():
            self.do_jump(label)


OPERATIONS = {
    "add": lambda a, b: a + b,
    "mul": lambda a, b: a * b,
    "mod": lambda a, b: a % b,
    "greater": lambda a, b: a > b,
    "equal": lambda a, b: a == b,
}


class Trie:
    def __init__(self):
        self.children, self.is_word = {}, False

    def insert(self, word):
        node = self
        for char in word:
            if char not in node.children:
                node.children[char] = Trie()
            node = node.children[char]
        node.is_word = True

    def count(self):
        return self.is_word + sum(child.count() for child in self.children.values())


def cache_hits(keys, capacity):
    cache, hits = OrderedDict(), 0
    for key in keys:
        if key in cache:
            cache.move_to_end(key)
            hits += 1
        else:
            cache[key] = True
            if len(cache) > capacity:
                cache.popitem(last=False)
    return hits


for turn in range(max(1, round(110 * SCALE))):
    words, trie = [str(n * n % (9973 + turn) * 37) for n in range(30000)], Trie()
    for word in words:
        trie.insert(word)
    print(Machine(SOURCE).run(limit=1500 + turn)["found"], trie.count(), cache_hits(words, 2000))
