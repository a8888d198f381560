"""Optimisation passes, one to a file."""
