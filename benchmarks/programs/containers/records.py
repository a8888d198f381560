"""Parse sales records from CSV lines, then group, total and rank them."""

import random
import sys
from collections import Counter, defaultdict

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
REGIONS = ["north", "south", "east", "west", "central"]
PRODUCTS = [f"product-{n:03}" for n in range(200)]


def make_lines(count):
    lines = []
    for _ in range(count):
        date = f"2024-{random.randint(1, 12):02}-{random.randint(1, 28):02}"
        item = f"{random.choice(PRODUCTS)},{random.randint(1, 9)},{random.randint(100, 9999)}"
        lines.append(f"{date},{random.choice(REGIONS)},c{random.randrange(3000)},{item}")
    return lines


def parse(line):
    date, region, customer, product, quantity, cents = line.split(",")
    return {
        "month": date[:7],
        "region": region,
        "customer": customer,
        "product": product,
        "quantity": int(quantity),
        "cents": int(cents),
    }


def report(records):
    revenue = defaultdict(int)
    units = Counter()
    by_customer = {}
    for record in records:
        revenue[record["region"], record["month"]] += record["quantity"] * record["cents"]
        units[record["product"]] += record["quantity"]
        by_customer.setdefault(record["customer"], []).append(record)

    customers = []
    for name, orders in by_customer.items():
        spent = sum(order["quantity"] * order["cents"] for order in orders)
        variety = len({order["product"] for order in orders})
        customers.append({"name": name, "spent": spent, "variety": variety})
    customers.sort(key=lambda customer: (-customer["spent"], customer["name"]))
    return max(revenue.items(), key=lambda item: item[1]), units.most_common(1), customers[0]


random.seed(9)
lines = make_lines(40_000)
for day in range(max(1, round(135 * SCALE))):
    lines = lines[1000:] + make_lines(1000)
    records = [parse(line) for line in lines]
    print(day, report([record for record in records if record["cents"] >= 10 * day]))
