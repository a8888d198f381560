"""An exchange that matches orders, written with data classes and enums."""

import heapq
import random
import sys
from dataclasses import dataclass, field, replace
from enum import Enum

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


class Side(Enum):
    BUY = 1
    SELL = -1


@dataclass(frozen=True)
class Instrument:
    symbol: str
    venue: str


@dataclass(order=True)
class Order:
    priority: tuple[int, int]
    side: Side = field(compare=False)
    price: int = field(compare=False)
    quantity: int = field(compare=False)


@dataclass(frozen=True)
class Trade:
    instrument: Instrument
    price: int
    quantity: int
    fee: float = 0.0

    @property
    def value(self):
        return self.price * self.quantity + self.fee


@dataclass
class Book:
    instrument: Instrument
    resting: dict[Side, list[Order]] = field(default_factory=lambda: {side: [] for side in Side})

    def submit(self, order):
        opposite = self.resting[Side.SELL if order.side is Side.BUY else Side.BUY]
        trades = []
        while order.quantity and opposite and (order.price - opposite[0].price) * order.side.value >= 0:
            best = opposite[0]
            quantity = min(order.quantity, best.quantity)
            trades.append(Trade(self.instrument, best.price, quantity))
            order.quantity -= quantity
            best.quantity -= quantity
            if not best.quantity:
                heapq.heappop(opposite)
        if order.quantity:
            heapq.heappush(self.resting[order.side], order)
        return trades


random.seed(8)
instruments = [Instrument(symbol, venue) for symbol in ("AAA", "BBB", "CCC") for venue in ("X", "Y")]
for _ in range(max(1, round(85 * SCALE))):
    books, trades = {each: Book(each) for each in instruments}, []
    for number in range(20000):
        side, price = random.choice([Side.BUY, Side.SELL]), round(random.gauss(1000, 8))
        order = Order((-side.value * price, number), side, price, random.randrange(1, 100))
        trades.extend(books[random.choice(instruments)].submit(order))
    charged = [replace(trade, fee=0.5) if trade.quantity > 70 else trade for trade in trades]
    print(len(trades), sum(trade.value for trade in charged), max(charged, key=lambda trade: trade.value))
