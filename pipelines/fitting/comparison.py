"""A surrogate's image and visibilities beside data, fast enough to follow a slider."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pipelines.errors import UserError
from pipelines.fitting.data import Data, prepare
from pipelines.fitting.jobs import FitSpec
from pipelines.fitting.likelihood import Likelihood
from pipelines.fitting.options import FitOptions, SourceOptions
from pipelines.fitting.parameters import Parameters
from pipelines.fitting.reporting import SYNTHETIC
from pipelines.fitting.sky import sky
from pipelines.numerics.arrays import Floats
from pipelines.numerics.blas import one_thread
from pipelines.project.folder import Project
from pipelines.riaf.space import THETA_G
from pipelines.riaf.surrogate import surrogate
from pipelines.vlbi.light_curve import INTRA_SITE
from pipelines.vlbi.observation import Observation


@dataclass(frozen=True, kw_only=True, eq=False)
class Match:
    """How well one model matches the data. The arrays have a value for each row."""

    data: Data
    pixels: Floats  # the model's `sky`
    theta_g: float  # μas
    length: Floats  # Gλ
    observed_amplitude: Floats
    model_amplitude: Floats
    reduced_chi_squared: float

    @property
    def sentences(self) -> list[str]:
        """χ², and every file that it rests on."""
        sentences = [f"Reduced χ² = {self.reduced_chi_squared:.2f} with the gains solved.", *self.data.file_notes]
        if self.data.synthetic:
            sentences.append(SYNTHETIC)
        return sentences


class Comparison:
    """Observations in scan averages, ready to be set beside any model."""

    def __init__(self, observations: Sequence[Observation | Path], source: SourceOptions | None = None) -> None:
        options = FitOptions.model_validate(_source_options(source or SourceOptions()) | {"average": "scan"})
        self.data = prepare(observations, options)
        self._likelihoods: dict[str, Likelihood] = {}  # by the id of the surrogate's contents

    @one_thread
    def match(self, surrogate_name: str, values: Mapping[str, float]) -> Match:
        """Return the match of the model with these values. Without a `flux`, it has that of the data.

        Where no baseline is short enough to show the data's flux, the model takes the one that suits the amplitudes.
        """
        model = surrogate(surrogate_name)
        if model.id not in self._likelihoods:
            self._likelihoods[model.id] = Likelihood(self.data, model)
        likelihood = self._likelihoods[model.id]
        parameters = Parameters.named({"flux": self.data.unit, **values})
        [flow] = parameters.flow
        image = model.image(flow)
        if not values["mass_ratio"] > 0:
            raise UserError(f"The mass ratio must be above 0, not {values['mass_ratio']:g}.")
        [visibilities] = likelihood.visibilities(parameters)
        if "flux" not in values and likelihood.length.min() > INTRA_SITE:
            factor = abs(likelihood.observed).sum() / abs(visibilities).sum()
            parameters = replace(parameters, flux=factor * parameters.flux)
            visibilities = factor * visibilities
        return Match(
            data=self.data,
            pixels=sky(image, turn=values["position_angle"], zoom=values["mass_ratio"]),
            theta_g=THETA_G * values["mass_ratio"],
            length=likelihood.length,
            observed_amplitude=abs(likelihood.observed),
            model_amplitude=abs(visibilities),
            reduced_chi_squared=likelihood.reduced_chi_squared(parameters),
        )


def comparison_of(project: Project, spec: FitSpec) -> Comparison:
    """Return a comparison with the data that this fit would take. The latest is kept until its inputs change."""
    described = spec.model_dump_json(exclude={"options", "scheduler"})
    version = described, repr(_source_options(spec.options)), spec.data_version(project)
    return project.memo("comparison", version, lambda: Comparison(spec.observe(project).observations, spec.options))


def _source_options(options: SourceOptions) -> dict[str, object]:
    return options.model_dump(include=set(SourceOptions.model_fields))
