"""An estimate, from the log, of how much faster than the interpreter a unit will be."""

from __future__ import annotations

import math
from dataclasses import dataclass

HELPER = 0.25
"""A call that is not foreign still does work that the interpreter would have done in the same way."""
DIRECT_CALL = 12
"""The instructions that a direct call is worth, or making or resuming a generator."""
BREAK_EVEN, FULL, MOST_SAVING = 4, 40, 2.0
"""Instructions for each foreign call or entry, and the seconds that a second of the best code is taken to save."""


@dataclass
class Estimate:
    instructions: float = 0.0
    interruptions: float = 0.0

    @property
    def saving(self) -> float:
        run = self.instructions / max(self.interruptions, 1e-9)
        return MOST_SAVING * math.pow(min(max(run - BREAK_EVEN, 0) / (FULL - BREAK_EVEN), 1), 1.15)
