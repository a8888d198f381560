"""Plays random games of Othello on bitboards, with Zobrist hashes of the positions."""

import random
import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
FULL = 0xFFFFFFFFFFFFFFFF
NOT_A, NOT_H = 0xFEFEFEFEFEFEFEFE, 0x7F7F7F7F7F7F7F7F
DIRECTIONS = [(1, NOT_A), (-1, NOT_H), (8, FULL), (-8, FULL), (9, NOT_A), (-9, NOT_H), (7, NOT_H), (-7, NOT_A)]

random.seed(7)
KEYS = [random.getrandbits(64) for _ in range(64)]


def shift(board, step, mask):
    if step > 0:
        return (board << step) & mask
    return (board >> -step) & mask


def legal_moves(own, other):
    empty = ~(own | other) & FULL
    moves = 0
    for step, mask in DIRECTIONS:
        run = shift(own, step, mask) & other
        for _ in range(5):
            run |= shift(run, step, mask) & other
        moves |= shift(run, step, mask) & empty
    return moves


def flips(move, own, other):
    total = 0
    for step, mask in DIRECTIONS:
        run = 0
        square = shift(move, step, mask)
        while square & other:
            run |= square
            square = shift(square, step, mask)
        if square & own:
            total |= run
    return total


def zobrist(board):
    value = 0
    while board:
        lowest = board & -board
        value ^= KEYS[lowest.bit_length() - 1]
        board ^= lowest
    return value


def play():
    own, other = 0x0000000810000000, 0x0000001008000000
    passes = signature = 0
    while passes < 2:
        moves = legal_moves(own, other)
        if moves:
            for _ in range(random.randrange(moves.bit_count())):
                moves &= moves - 1
            move = moves & -moves
            flipped = flips(move, own, other)
            own, other = own | move | flipped, other & ~flipped
            signature ^= zobrist(flipped)
            passes = 0
        else:
            passes += 1
        own, other = other, own
    return own.bit_count() - other.bit_count(), signature


margin = check = 0
for _ in range(int(15000 * SCALE)):
    difference, signature = play()
    margin += abs(difference)
    check ^= signature
print(margin, hex(check))
