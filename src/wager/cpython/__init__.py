"""All that differs between CPython versions, as descriptions."""
