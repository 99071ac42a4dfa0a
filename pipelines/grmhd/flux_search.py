"""Secant steps in ln M_unit, toward a flux."""

import math
from dataclasses import dataclass

SETTLED = 0.03  # A step that is shorter than this is the last one.
MOST_PASSES = 30
LONGEST_STEP = 3.0
FARTHEST = math.log(1e8)  # from the start. An opaque flow hardly brightens, so a search could go on to any density.


@dataclass
class FluxSearch:
    wanted: float  # Jy
    response: float = 1.5  # d ln F / d ln M_unit
    last_flux: float = math.nan
    last_shift: float = 0.0
    total_shift: float = 0.0

    @property
    def is_lost(self) -> bool:
        """Whether the steps have led so far that the flux must be out of reach."""
        return abs(self.total_shift) > FARTHEST

    def shift(self, flux: float) -> float:
        """Returns the step to take, given the flux that the step before it led to."""
        flux = max(float(flux), 1e-100)
        if abs(self.last_shift) > SETTLED:
            self.response = min(max(math.log(flux / self.last_flux) / self.last_shift, 0.2), 5)
        self.last_flux = flux
        self.last_shift = min(max(math.log(self.wanted / flux) / self.response, -LONGEST_STEP), LONGEST_STEP)
        self.total_shift += self.last_shift
        return self.last_shift
