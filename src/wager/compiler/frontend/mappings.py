"""Dicts and sets."""

from __future__ import annotations

from wager.compiler.frontend.builder import Builder


def get_item(b: Builder) -> bool:
    return False


def set_item(b: Builder) -> bool:
    return False
