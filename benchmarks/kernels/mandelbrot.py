"""A scalar float loop: the total of the escape times over a picture of the Mandelbrot set."""

SIZE = 400
MAX_ITERATIONS = 200


def mandelbrot(size, max_iterations):
    total = 0
    for row in range(size):
        ci = 2.5 * row / size - 1.25
        for column in range(size):
            cr = 2.5 * column / size - 2.0
            zr = zi = 0.0
            n = 0
            while n < max_iterations and zr * zr + zi * zi <= 4.0:
                zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
                n += 1
            total += n
    return total


if __name__ == "__main__":
    print(mandelbrot(SIZE, MAX_ITERATIONS))
