"""Sensor readings flow through a chain of generators: clean, smooth, batch, summarise."""

import sys
from collections import deque
from itertools import islice

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


def noise(seed):
    while True:
        seed = (seed * 1103515245 + 12345) % 2**31
        yield seed >> 16


def readings(sensor, count):
    for time, raw in enumerate(islice(noise(sensor), count)):
        yield time, None if raw % 50 == 0 else raw % 1000


def all_readings(sensors, count):
    for sensor in range(sensors):
        yield from readings(sensor, count)


def drop_repeats(values):
    previous = None
    for value in values:
        if value != previous:
            yield value
        previous = value


def moving_average(values, width):
    window = deque()
    total = 0
    for value in values:
        window.append(value)
        total += value
        if len(window) > width:
            total -= window.popleft()
        yield total // len(window)


def batches(values, size):
    batch = []
    for value in values:
        batch.append(value)
        if len(batch) == size:
            yield batch
            batch = []
    if batch:
        yield batch


def summarise(groups):
    for group in groups:
        rises = sum(1 for a, b in zip(group, group[1:]) if b > a)
        yield max(group) - min(group), rises, any(value > 700 for value in group)


def main():
    present = (value for _, value in all_readings(50, int(280_000 * SCALE)) if value is not None)
    calibrated = (value * 9 // 10 + 32 for value in present)
    widest = total_rises = alarms = 0
    for spread, rises, alarm in summarise(batches(moving_average(drop_repeats(calibrated), 8), 20)):
        widest = max(widest, spread)
        total_rises += rises
        alarms += alarm
    print(f"widest spread {widest}, rises {total_rises}, alarms {alarms}")


if __name__ == "__main__":
    main()
