"""From a snapshot to SSA."""
