"""An AVL tree under a random mix of inserts, removals and look-ups."""

import random
import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


class Node:
    __slots__ = ("key", "value", "left", "right", "height")

    def __init__(self, key, value):
        self.key = key
        self.value = value
        self.left = None
        self.right = None
        self.height = 1

    def update_height(self):
        self.height = 1 + max(height(self.left), height(self.right))

    def balance(self):
        return height(self.left) - height(self.right)


def height(node):
    return node.height if node else 0


class AVLTree:
    def __init__(self):
        self.root = None
        self.size = 0
        self.rotations = 0

    def __len__(self):
        return self.size

    def __setitem__(self, key, value):
        self.root = self._insert(self.root, key, value)

    def discard(self, key):
        self.root = self._remove(self.root, key)

    def get(self, key, default=None):
        node = self.root
        while node is not None:
            if key == node.key:
                return node.value
            node = node.left if key < node.key else node.right
        return default

    def _insert(self, node, key, value):
        if node is None:
            self.size += 1
            return Node(key, value)
        if key < node.key:
            node.left = self._insert(node.left, key, value)
        elif key > node.key:
            node.right = self._insert(node.right, key, value)
        else:
            node.value = value
        return self._rebalance(node)

    def _remove(self, node, key):
        if node is None:
            return None
        if key < node.key:
            node.left = self._remove(node.left, key)
        elif key > node.key:
            node.right = self._remove(node.right, key)
        elif node.left is None or node.right is None:
            self.size -= 1
            return node.left or node.right
        else:
            successor = node.right
            while successor.left:
                successor = successor.left
            node.key, node.value = successor.key, successor.value
            node.right = self._remove(node.right, successor.key)
        return self._rebalance(node)

    def _rebalance(self, node):
        node.update_height()
        balance = node.balance()
        if balance > 1:
            if node.left.balance() < 0:
                node.left = self._rotate_left(node.left)
            return self._rotate_right(node)
        if balance < -1:
            if node.right.balance() > 0:
                node.right = self._rotate_right(node.right)
            return self._rotate_left(node)
        return node

    def _rotate_left(self, node):
        top = node.right
        node.right = top.left
        top.left = node
        node.update_height()
        top.update_height()
        self.rotations += 1
        return top

    def _rotate_right(self, node):
        top = node.left
        node.left = top.right
        top.right = node
        node.update_height()
        top.update_height()
        self.rotations += 1
        return top


def main():
    rng = random.Random(4)
    tree = AVLTree()
    found = 0
    for step in range(int(2_000_000 * SCALE)):
        key = rng.randrange(50_000)
        action = rng.random()
        if action < 0.45:
            tree[key] = step
        elif action < 0.7:
            tree.discard(key)
        else:
            found += tree.get(key, 0)
    print(f"size {len(tree)}, height {height(tree.root)}, rotations {tree.rotations}, found {found}")


if __name__ == "__main__":
    main()
