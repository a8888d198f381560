"""A Bloom filter over text keys, with a Murmur-style hash."""

import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
MASK64 = 2**64 - 1


def finalise(h):
    h ^= h >> 33
    h = (h * 0xFF51AFD7ED558CCD) & MASK64
    h ^= h >> 33
    h = (h * 0xC4CEB9FE1A85EC53) & MASK64
    return h ^ (h >> 33)


def hash_text(text, seed):
    h = seed
    for character in text:
        k = (ord(character) * 0x87C37B91114253D5) & MASK64
        k = ((k << 31) | (k >> 33)) & MASK64
        h ^= k
        h = (h * 5 + 0x52DCE729) & MASK64
    return finalise(h)


class BloomFilter:
    def __init__(self, size, probes):
        self.size = size
        self.probes = probes
        self.bits = bytearray(size // 8 + 1)

    def positions(self, key):
        first, second = hash_text(key, 1), hash_text(key, 2)
        for i in range(self.probes):
            yield (first + i * second) % self.size

    def add(self, key):
        for position in self.positions(key):
            self.bits[position // 8] |= 1 << (position % 8)

    def __contains__(self, key):
        return all(self.bits[position // 8] & (1 << (position % 8)) for position in self.positions(key))


def main():
    count = int(450_000 * SCALE)
    seen = BloomFilter(10 * count + 7, 7)
    for i in range(count):
        seen.add(f"customer-{i}@example.org")
    false_alarms = sum(f"visitor-{i}@example.org" in seen for i in range(count))
    print(false_alarms, sum(seen.bits))


main()
