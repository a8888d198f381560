"""The report as a file. This runs in a process of its own."""
