"""Word counts, a spelling corrector, line wrapping and an index, on made-up prose."""

import random
import re
import string
import sys
from collections import Counter

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
SYLLABLES = "ba co di fu ga he in jo ka lu me no or pa qui re st ta un ve".split()


def make_text(vocabulary, count):
    sentences = []
    for _ in range(count):
        words = random.choices(vocabulary, k=random.randint(4, 14))
        sentences.append(" ".join(words).capitalize() + random.choice(".?!"))
    return " ".join(sentences)


def edits(word):
    splits = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    deletes = [left + right[1:] for left, right in splits if right]
    swaps = [left + right[1] + right[0] + right[2:] for left, right in splits if len(right) > 1]
    changes = [left + c + right[1:] for left, right in splits if right for c in string.ascii_lowercase]
    return set(deletes + swaps + changes)


def correct(word, counts):
    known = [each for each in edits(word) if each in counts]
    return max(sorted(known), key=counts.get, default=word)


def wrap(text, width):
    lines, line = [], ""
    for word in text.split():
        if len(line) + len(word) + 1 > width:
            lines.append(line.rstrip())
            line = ""
        line += word + " "
    return [*lines, line.rstrip()]


def build_index(lines):
    index = {}
    for number, line in enumerate(lines, 1):
        for word in line.lower().split():
            word = word.strip(string.punctuation)
            if len(word) > 3 and not word.endswith("un"):
                index.setdefault(word, []).append(number)
    return index


def caesar(text, shift):
    result = []
    for char in text:
        if char.isalpha():
            base = ord("A") if char.isupper() else ord("a")
            result.append(chr((ord(char) - base + shift) % 26 + base))
        else:
            result.append(char)
    return "".join(result)


random.seed(3)
vocabulary = ["".join(random.choices(SYLLABLES, k=random.randint(1, 4))) for _ in range(3000)]
for turn in range(max(1, round(340 * SCALE))):
    text = make_text(vocabulary, 1200)
    words = re.findall(r"[a-z]+", text.lower())
    counts, pairs = Counter(words), Counter()
    for first, second in zip(words, words[1:]):
        pairs[first, second] += 1
    fixed = [correct(word[:-1] + "x", counts) for word in words[:150]]
    print(fixed[-1], len(pairs), len(build_index(wrap(text, 72))), caesar(text, turn)[:20])
