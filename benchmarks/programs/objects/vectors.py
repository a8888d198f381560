"""A hanging cloth of masses and springs, written with a vector class."""

import math
import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


class Vector:
    def __init__(self, x=0.0, y=0.0, z=0.0):
        self.x = x
        self.y = y
        self.z = z

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other):
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor):
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor):
        return self * (1 / divisor)

    def __neg__(self):
        return Vector(-self.x, -self.y, -self.z)

    def __repr__(self):
        return f"({self.x:.6f}, {self.y:.6f}, {self.z:.6f})"

    def dot(self, other):
        return self.x * other.x + self.y * other.y + self.z * other.z

    @property
    def length(self):
        return math.sqrt(self.dot(self))


GRAVITY = Vector(0.0, 0.0, -9.81)


class Particle:
    def __init__(self, position, mass=0.1, pinned=False):
        self.position = position
        self.velocity = Vector()
        self.force = Vector()
        self.mass = mass
        self.pinned = pinned

    def push(self, force):
        self.force += force

    def move(self, dt):
        if not self.pinned:
            self.velocity += (self.force / self.mass + GRAVITY - 0.05 * self.velocity) * dt
            self.position += self.velocity * dt
        self.force = Vector()


class Spring:
    stiffness = 400.0
    damping = 0.5

    def __init__(self, a, b):
        self.a = a
        self.b = b
        self.rest_length = (b.position - a.position).length

    def pull(self):
        offset = self.b.position - self.a.position
        distance = offset.length
        direction = offset / distance
        speed = (self.b.velocity - self.a.velocity).dot(direction)
        force = direction * (self.stiffness * (distance - self.rest_length) + self.damping * speed)
        self.a.push(force)
        self.b.push(-force)


side = 12
particles = [Particle(Vector(x * 0.1, y * 0.1), pinned=(y == 0)) for y in range(side) for x in range(side)]
springs = [Spring(particles[i], particles[i + 1]) for i in range(len(particles)) if (i + 1) % side]
springs += [Spring(particles[i], particles[i + side]) for i in range(len(particles) - side)]

for _ in range(int(11_500 * SCALE)):
    for spring in springs:
        spring.pull()
    for particle in particles:
        particle.move(0.002)

print("corner:", particles[-1].position)
print("centre:", sum((p.position for p in particles), Vector()) / len(particles))
