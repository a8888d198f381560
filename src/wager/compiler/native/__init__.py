"""The native stubs, written in the small subset of Python that `language` translates."""
