"""A first program, with no functions: dice, a random walk, digit sums and a bubble sort."""

import math
import random
import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0

random.seed(5)
for experiment in range(max(1, round(80 * SCALE))):
    counts = {}
    for _ in range(40000):
        roll = random.randint(1, 6) + random.randint(1, 6)
        if roll in counts:
            counts[roll] = counts[roll] + 1
        else:
            counts[roll] = 1

    x = 0
    y = 0
    farthest = 0
    for _ in range(60000):
        angle = random.uniform(0, 2 * math.pi)
        x = x + math.cos(angle)
        y = y + math.sin(angle)
        distance = math.sqrt(x**2 + y**2)
        if distance > farthest:
            farthest = distance

    special = []
    for number in range(1, 40000):
        digit_sum = 0
        for digit in str(number):
            digit_sum += int(digit)
        if number % digit_sum == 0 and str(number) == str(number)[::-1]:
            special.append(number)

    scores = []
    while len(scores) < 700:
        scores.append(random.random() * 100)
    for i in range(len(scores)):
        for j in range(len(scores) - i - 1):
            if scores[j] > scores[j + 1]:
                temp = scores[j]
                scores[j] = scores[j + 1]
                scores[j + 1] = temp

    print("Experiment", experiment, counts[7], round(farthest, 2), len(special), round(scores[350], 3))
