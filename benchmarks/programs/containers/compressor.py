"""Compress text with LZW and with Huffman codes, and check that both come back unchanged."""

import heapq
import random
import sys
import zlib
from collections import Counter

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


def lzw_compress(data):
    table = {bytes([i]): i for i in range(256)}
    codes = []
    current = b""
    for byte in data:
        longer = current + bytes([byte])
        if longer in table:
            current = longer
        else:
            codes.append(table[current])
            table[longer] = len(table)
            current = bytes([byte])
    codes.append(table[current])
    return codes


def lzw_decompress(codes):
    table = [bytes([i]) for i in range(256)]
    previous = table[codes[0]]
    pieces = [previous]
    for code in codes[1:]:
        entry = table[code] if code < len(table) else previous + previous[:1]
        pieces.append(entry)
        table.append(previous + entry[:1])
        previous = entry
    return b"".join(pieces)


def huffman_codes(text):
    heap = [(count, [(symbol, "")]) for symbol, count in Counter(text).items()]
    heapq.heapify(heap)
    while len(heap) > 1:
        low_count, low = heapq.heappop(heap)
        high_count, high = heapq.heappop(heap)
        merged = [(symbol, "0" + code) for symbol, code in low] + [(symbol, "1" + code) for symbol, code in high]
        heapq.heappush(heap, (low_count + high_count, merged))
    return dict(heap[0][1])


def huffman_encode(text, codes):
    bits = "".join(codes[ch] for ch in text)
    packed = bytearray()
    for i in range(0, len(bits), 8):
        packed.append(int(bits[i : i + 8].ljust(8, "0"), 2))
    return packed


def huffman_decode(packed, codes, length):
    symbols = {code: symbol for symbol, code in codes.items()}
    out = []
    code = ""
    for byte in packed:
        for shift in range(7, -1, -1):
            code += "1" if byte >> shift & 1 else "0"
            if code in symbols:
                out.append(symbols[code])
                code = ""
    return "".join(out[:length])


def main():
    random.seed(10)
    letters = "eeeetttaaooiinnsshrdlcumwfgypbvk"
    words = ["".join(random.choices(letters, k=random.randint(2, 9))) for _ in range(500)]
    for _ in range(max(1, round(80 * SCALE))):
        text = " ".join(random.choices(words, k=20_000))
        lzw = lzw_compress(text.encode())
        assert lzw_decompress(lzw).decode() == text
        codes = huffman_codes(text)
        packed = huffman_encode(text, codes)
        assert huffman_decode(packed, codes, len(text)) == text
        print(len(text), len(lzw), len(packed), zlib.crc32(packed))


if __name__ == "__main__":
    main()
