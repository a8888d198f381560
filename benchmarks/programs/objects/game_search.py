"""Connect Four: two alpha-beta players play each other."""

import random
import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
COLUMNS, ROWS = 7, 6
WIN = 10_000


class Line:
    """Four cells in a row, and how many of them each player holds."""

    POINTS = (0, 1, 5, 25, WIN)

    def __init__(self):
        self.counts = [0, 0]

    def worth(self):
        first, second = self.counts
        if first and second:
            return 0
        return self.POINTS[first] - self.POINTS[second]


class Move:
    def __init__(self, column, row, player):
        self.column = column
        self.row = row
        self.player = player


class Board:
    def __init__(self):
        self.heights = [0] * COLUMNS
        self.history = []
        self.score = 0
        self.lines = [[[] for _ in range(ROWS)] for _ in range(COLUMNS)]
        for column in range(COLUMNS):
            for row in range(ROWS):
                for dc, dr in ((1, 0), (0, 1), (1, 1), (1, -1)):
                    if column + 3 * dc < COLUMNS and 0 <= row + 3 * dr < ROWS:
                        line = Line()
                        for k in range(4):
                            self.lines[column + k * dc][row + k * dr].append(line)

    @property
    def player(self):
        return len(self.history) % 2

    def is_over(self):
        return abs(self.score) > WIN // 2 or len(self.history) == COLUMNS * ROWS

    def moves(self):
        return [Move(c, self.heights[c], self.player) for c in (3, 2, 4, 1, 5, 0, 6) if self.heights[c] < ROWS]

    def play(self, move):
        self.history.append(move)
        self._change(move, 1)

    def undo(self):
        self._change(self.history.pop(), -1)

    def _change(self, move, amount):
        self.heights[move.column] += amount
        for line in self.lines[move.column][move.row]:
            self.score -= line.worth()
            line.counts[move.player] += amount
            self.score += line.worth()


class Searcher:
    def __init__(self, depth):
        self.depth = depth
        self.nodes = 0

    def choose(self, board):
        return self.search(board, self.depth, -10 * WIN, 10 * WIN)[1]

    def search(self, board, depth, alpha, beta):
        self.nodes += 1
        if depth == 0 or board.is_over():
            return (-board.score if board.player else board.score), None
        best = None
        for move in board.moves():
            board.play(move)
            score, _ = self.search(board, depth - 1, -beta, -alpha)
            board.undo()
            if -score > alpha:
                alpha, best = -score, move
                if alpha >= beta:
                    break
        return alpha, best


def main():
    random.seed(6)
    for game in range(max(1, round(38 * SCALE))):
        board = Board()
        players = [Searcher(5), Searcher(6)]
        for _ in range(4):
            board.play(random.choice(board.moves()))
        while not board.is_over():
            board.play(players[board.player].choose(board))
        print(game, "".join(str(move.column) for move in board.history), board.score, [p.nodes for p in players])


if __name__ == "__main__":
    main()
