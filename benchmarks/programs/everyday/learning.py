"""A small neural network and k-means clustering, on lists of floats."""

import math
import random
import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


def dot(u, v):
    return sum(a * b for a, b in zip(u, v))


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


class Network:
    def __init__(self, *sizes):
        self.layers = [
            [[random.uniform(-1, 1) for _ in range(inputs + 1)] for _ in range(outputs)]
            for inputs, outputs in zip(sizes, sizes[1:])
        ]

    def forward(self, values):
        outputs = [values]
        for layer in self.layers:
            outputs.append([sigmoid(dot(neuron, outputs[-1] + [1.0])) for neuron in layer])
        return outputs

    def train(self, values, wanted, rate=0.5):
        outputs = self.forward(values)
        errors = [got - want for got, want in zip(outputs[-1], wanted)]
        loss = sum(error**2 for error in errors)
        for layer, inputs, results in reversed(list(zip(self.layers, outputs, outputs[1:]))):
            deltas = [error * result * (1 - result) for error, result in zip(errors, results)]
            errors = [dot(deltas, column) for column in zip(*layer)][:-1]
            for neuron, delta in zip(layer, deltas):
                for i, value in enumerate([*inputs, 1.0]):
                    neuron[i] -= rate * delta * value
        return loss


def k_means(points, k):
    centres = points[:k]
    for _ in range(6):
        clusters = [[] for _ in centres]
        for point in points:
            distances = [sum((p - c) ** 2 for p, c in zip(point, centre)) for centre in centres]
            clusters[distances.index(min(distances))].append(point)
        centres = [[sum(axis) / len(cluster) for axis in zip(*cluster)] for cluster in clusters if cluster]
    return centres


random.seed(2)
network = Network(8, 16, 3)
for _ in range(max(1, round(160 * SCALE))):
    points = [[random.gauss(index % 3, 1) for _ in range(8)] for index in range(500)]
    loss = sum(network.train(point, [float(index % 3 == c) for c in range(3)]) for index, point in enumerate(points))
    print(f"{loss:.6f} {k_means(points, 6)[0][0]:.6f}")
