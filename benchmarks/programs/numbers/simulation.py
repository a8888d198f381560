"""How often do retirement savings run out? A Monte Carlo script with no functions."""

import math
import random
import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0

random.seed(3)
trials = int(46_000 * SCALE)
months = 360
ruined = 0
total_left = 0.0
worst_fall = 0.0
ruined_in_year = [0] * (months // 12)

for _ in range(trials):
    balance = 500_000.0
    peak = balance
    spending = 1700.0
    for month in range(months):
        growth = random.gauss(0.004, 0.035)
        balance *= math.exp(growth)
        if random.random() < 0.01:
            balance -= random.randint(1000, 20_000)
        balance -= spending
        if month % 12 == 11:
            spending *= 1 + random.uniform(0.0, 0.04)
        if balance <= 0:
            ruined += 1
            ruined_in_year[month // 12] += 1
            break
        if balance > peak:
            peak = balance
        elif peak - balance > worst_fall:
            worst_fall = peak - balance
    else:
        total_left += balance

print(f"ruined: {ruined} of {trials}")
print(f"mean left: {total_left / trials:.2f}, worst fall: {worst_fall:.2f}")
print("by year:", ruined_in_year)
