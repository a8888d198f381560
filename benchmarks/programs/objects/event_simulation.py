"""A discrete-event simulation of jobs that pass through a workshop's stations."""

import heapq
import random
import sys
from collections import deque
from dataclasses import dataclass
from enum import Enum

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


class Priority(Enum):
    NORMAL = 1
    URGENT = 2


@dataclass
class Job:
    created: float
    priority: Priority
    stage: int = 0


class Tally:
    def __init__(self):
        self.count = 0
        self.total = 0.0
        self.largest = 0.0

    def add(self, value):
        self.count += 1
        self.total += value
        self.largest = max(self.largest, value)

    def __str__(self):
        return f"{self.count} times, mean {self.total / self.count:.4f}, largest {self.largest:.4f}"


class Event:
    def __init__(self, time):
        self.time = time

    def __lt__(self, other):
        return self.time < other.time


class Arrival(Event):
    def happen(self, shop):
        priority = Priority.URGENT if shop.rng.random() < 0.15 else Priority.NORMAL
        shop.route(Job(self.time, priority))
        shop.schedule(Arrival(self.time + shop.rng.expovariate(1.0)))


class Completion(Event):
    def __init__(self, time, station, job):
        super().__init__(time)
        self.station = station
        self.job = job

    def happen(self, shop):
        self.station.release(shop)
        if shop.rng.random() > self.station.rework_rate:
            self.job.stage += 1
        shop.route(self.job)


class Station:
    def __init__(self, name, machines, mean_time, rework_rate=0.05):
        self.name = name
        self.idle = machines
        self.mean_time = mean_time
        self.rework_rate = rework_rate
        self.waiting = deque()
        self.queue_length = Tally()

    def accept(self, shop, job):
        self.queue_length.add(len(self.waiting))
        if self.idle:
            self.start(shop, job)
        elif job.priority is Priority.URGENT:
            self.waiting.appendleft(job)
        else:
            self.waiting.append(job)

    def start(self, shop, job):
        self.idle -= 1
        shop.schedule(Completion(shop.now + self.mean_time * shop.rng.uniform(0.5, 1.5), self, job))

    def release(self, shop):
        self.idle += 1
        if self.waiting:
            self.start(shop, self.waiting.popleft())


class Workshop:
    def __init__(self, stations):
        self.stations = stations
        self.rng = random.Random(5)
        self.now = 0.0
        self.events = []
        self.lead_time = {priority: Tally() for priority in Priority}

    def schedule(self, event):
        heapq.heappush(self.events, event)

    def route(self, job):
        if job.stage < len(self.stations):
            self.stations[job.stage].accept(self, job)
        else:
            self.lead_time[job.priority].add(self.now - job.created)

    def run(self, until):
        self.schedule(Arrival(0.0))
        while self.now < until:
            event = heapq.heappop(self.events)
            self.now = event.time
            event.happen(self)


if __name__ == "__main__":
    shop = Workshop(
        [Station("cut", 2, 1.5), Station("weld", 4, 3.0, 0.1), Station("paint", 3, 2.4), Station("pack", 1, 0.7, 0.0)]
    )
    shop.run(until=1_100_000 * SCALE)
    for station in shop.stations:
        print(f"queue at {station.name}: {station.queue_length}")
    for priority, tally in shop.lead_time.items():
        print(f"lead time, {priority.name.lower()}: {tally}")
