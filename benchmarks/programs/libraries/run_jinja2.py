"""Jinja compiles a template, and renders it several times, over and over."""

import sys
import zlib

from jinja2 import DictLoader, Environment

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
BASE = "<h1>{% block title %}{% endblock %}</h1>{% block body %}{% endblock %}"
PAGE = """{% extends "base" %}{% block title %}{{ title | title }}{% endblock %}
{% macro cell(value) %}<td>{{ value | default("-") }}</td>{% endmacro %}
{% block body %}{% for group, rows in orders | groupby("region") %}<h2>{{ group | upper }}</h2>
{% for row in rows if row.count > 1 %}<tr class="{{ loop.cycle('odd', 'even') }}">
{{ cell(row.name) }}{{ cell("%.2f" | format(row.price * row.count)) }}{{ cell(row.note) }}</tr>
{% endfor %}{% endfor %}{% endblock %}"""
ORDERS = [{"region": f"r{n % 5}", "name": f"<item {n}>", "count": n % 7, "price": n / 3} for n in range(60)]

check = 0
for turn in range(round(750 * SCALE)):
    page = Environment(loader=DictLoader({"base": BASE, "page": PAGE}), autoescape=True).get_template("page")
    for _ in range(5):
        check = zlib.crc32(page.render(title=f"orders of day {turn}", orders=ORDERS).encode(), check)
print(check)
