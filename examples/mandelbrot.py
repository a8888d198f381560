"""A float loop: draws the Mandelbrot set, averaging many samples for each character."""

COLUMNS, ROWS = 72, 21
SAMPLES = 10  # along each side of a character
MAX_ITERATIONS = 1000
SHADES = " .:-=+*#%@"


def escape_time(cr, ci):
    zr = zi = 0.0
    for n in range(MAX_ITERATIONS):
        if zr * zr + zi * zi > 4.0:
            return n
        zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
    return MAX_ITERATIONS


def shade(column, row):
    total = 0
    for i in range(SAMPLES):
        for j in range(SAMPLES):
            cr = (column + (i + 0.5) / SAMPLES) / COLUMNS * 2.7 - 2.1
            ci = (row + (j + 0.5) / SAMPLES) / ROWS * 2.3 - 1.15
            total += escape_time(cr, ci)
    depth = total / (SAMPLES * SAMPLES * MAX_ITERATIONS)
    return SHADES[int(depth**0.5 * (len(SHADES) - 1))]


for row in range(ROWS):
    print("".join(shade(column, row) for column in range(COLUMNS)).rstrip())
