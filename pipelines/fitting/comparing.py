"""A surrogate's image and visibilities beside data, fast enough to follow a slider."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pipelines.files import stamp
from pipelines.fitting.data import prepare
from pipelines.fitting.jobs import FitSpec
from pipelines.fitting.likelihood import PARAMETERS, Likelihood
from pipelines.fitting.options import FitOptions
from pipelines.images.image import Image
from pipelines.library.catalog import catalog_version
from pipelines.project.folder import Project
from pipelines.riaf.surrogate import surrogate
from pipelines.vlbi.observation import Observation


class Comparison:
    def __init__(self, observations: Sequence[Observation | Path]) -> None:
        self.data = prepare(observations, FitOptions(average="scan"))
        self._likelihoods: dict[str, Likelihood] = {}

    def at(self, name: str, values: Mapping[str, float]) -> tuple[Image, pd.DataFrame, str]:
        """The image before it is scaled and turned; `length`, and the amplitudes of `data` and `model`; and a line."""
        if name not in self._likelihoods:
            self._likelihoods[name] = Likelihood(self.data, surrogate(name))
        likelihood, point = self._likelihoods[name], np.array([values.get(each, self.data.unit) for each in PARAMETERS])
        amplitudes = {"data": abs(likelihood.seen), "model": abs(likelihood.visibilities(point[None])[0])}
        words = f"Reduced χ² = {likelihood.reduced_chi_squared(point):.2f} with the gains solved. {self.data.used[0]}"
        words += " The data are synthetic." * self.data.synthetic
        return surrogate(name).image(point[:5]), pd.DataFrame({"length": likelihood.length} | amplitudes), words


def comparison_of(project: Project, spec: FitSpec) -> Comparison:
    """With the data that a fit would take. The last one is kept."""
    library = (spec.item or spec.series) and catalog_version(project)
    version = spec.model_dump_json(exclude={"options", "scheduler"}), *map(stamp, spec.observations), library
    return project.memo("comparison", version, lambda: Comparison(spec.observe(project)[0]))
