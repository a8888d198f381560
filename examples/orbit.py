"""Small objects: follows a comet round the sun with a vector class."""

import math


class Vector:
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __mul__(self, factor):
        return Vector(self.x * factor, self.y * factor)

    def length(self):
        return math.sqrt(self.x * self.x + self.y * self.y)


def fly(position, velocity, steps, dt):
    nearest = position.length()
    for _ in range(steps):
        distance = position.length()
        nearest = min(nearest, distance)
        velocity = velocity + position * (-dt / (distance * distance * distance))
        position = position + velocity * dt
    return position, nearest


position, nearest = fly(Vector(1.0, 0.0), Vector(0.0, 0.6), steps=2_500_000, dt=1e-5)
print(f"ends at ({position.x:.9f}, {position.y:.9f}), nearest approach {nearest:.9f}")
