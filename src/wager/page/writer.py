"""Reads a report's data from standard input, and writes it as JSON or as one HTML page."""

from __future__ import annotations

import json
import marshal
import sys
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from wager.page.flow_chart import flow_chart
from wager.page.listings import listings

MOST_LISTINGS = 12


def _add_listings(compilations: list[dict[str, Any]]) -> None:
    """For the last compilation of each of the busiest places."""
    orders = {each["place"]: (each, each.pop("order")) for each in compilations}
    seconds = dict.fromkeys(orders, 0.0)
    for each in compilations:
        seconds[each["place"]] += each["seconds"]
    for place in sorted(orders, key=seconds.__getitem__, reverse=True)[:MOST_LISTINGS]:
        compilation, order = orders[place]
        compilation |= listings(*order)


def _page(report: dict[str, Any]) -> str:
    loader = FileSystemLoader(Path(__file__).parent)
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return templates.get_template("report.html").render(report, flow_chart=flow_chart)


def main() -> None:
    sys.setrecursionlimit(20000)
    path, report = marshal.loads(sys.stdin.buffer.read())
    _add_listings(report["compilations"])
    text = json.dumps(report, indent=1) if path.lower().endswith(".json") else _page(report)
    try:
        Path(path).write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        sys.exit(f"wager: cannot write the report to {path!r}: {error.strerror}")
