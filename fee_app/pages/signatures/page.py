"""The Signatures page: which observables tell an eruption (Ricarte et al., section V and Appendix A)."""

from collections.abc import Callable
from functools import partial

from param.parameterized import Event

from fee_app.components.flex import Part
from fee_app.pages.signatures import tabs
from fee_app.pages.signatures.finding import finding, first_steps, rankings
from fee_app.pages.signatures.side import SignatureSettings
from fee_app.ui.answer import answer
from fee_app.ui.frame import Tabs, frame
from fee_app.ui.live import live_column
from fee_app.ui.visit import Visit
from pipelines.cnn.scores import scores_and_labels_version
from pipelines.errors import UserError
from pipelines.jobs.runs import list_runs
from pipelines.signatures.jobs import DetectabilitySpec

FITS = "Logistic fits"
ONE_FEATURE = "One feature"
CAVITY = "Cavity size"
DETECTABILITY = "Detectability"


def build(visit: Visit) -> Part:
    return SignaturesPage(visit).layout()


class SignaturesPage:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.project = visit.project
        self.fields = SignatureSettings(visit)
        self.maps_seen: list[tuple[str, int]] = []
        self.has_grown_forests = False
        fields = self.fields
        choices = [*fields.choices(), fields.facet]
        self.top = live_column(visit, self._opening, *choices, version=self._version)
        self.tabs = Tabs(
            visit, self._builders(), *choices, fields.feature, fields.published, version=self._tab_version, quiet=True
        )
        fields.feature.param.watch(self._open_feature, "value")
        fields.published.param.watch(lambda _: self.tabs.bar.param.update(value=FITS), "value")
        visit.follow(
            lambda: fields.state().fits(self.project),
            self._offer_tabs,
            *choices,
            version=self._version,
            fail=lambda _: self.tabs.bar.param.update(visible=False),
        )

    def layout(self) -> Part:
        return frame(self.fields.side(), self.top, self.tabs)

    def _builders(self) -> dict[str, Callable[[], list[Part]]]:
        visit = self.visit
        state = self.fields.state
        return {
            FITS: lambda: tabs.logistic_fits(visit, state(), self._look_at),
            "SHAP values": lambda: tabs.shap_values(visit, state()),
            "Importance": lambda: tabs.importance(visit, state()),
            ONE_FEATURE: lambda: tabs.one_feature(visit, state()),
            "By parameter": lambda: tabs.by_parameter(visit, state(), self._choose_facet),
            CAVITY: lambda: tabs.cavity_size(visit, state(), self._choose_feature),
            DETECTABILITY: lambda: tabs.detectability_map(visit),
        }

    def _version(self) -> object:
        return scores_and_labels_version(self.project)

    def _tab_version(self) -> object:
        """Return what the tabs rest on. A map's progress counts only while it is in view, so the others are kept."""
        if self.tabs.bar.value == DETECTABILITY:
            statuses = [run.status() for run in list_runs(self.project, DetectabilitySpec.kind)]
            self.maps_seen = [(status.state, status.done) for status in statuses]
        return self._version(), self.maps_seen

    def _opening(self) -> list[Part]:
        visit = self.visit
        state = self.fields.state()
        try:
            fits = state.fits(self.project)
        except UserError as reason:
            return first_steps(visit, str(reason))
        return [answer(visit, finding(self.project, state, fits)), *rankings(visit, fits, self._look_at)]

    def _offer_tabs(self, fits: object) -> None:
        """Show the tabs, and grow the first forests while the first screen is being read."""
        self.tabs.bar.visible = True
        if not self.has_grown_forests:
            self.has_grown_forests = True
            self.visit.later(partial(tabs.grow_forests, self.project, self.fields.state()))

    def _look_at(self, feature: str) -> None:
        self._choose_feature(feature)
        self.tabs.bar.value = ONE_FEATURE

    def _choose_feature(self, feature: str) -> None:
        self.fields.feature.value = feature

    def _choose_facet(self, facet: str) -> None:
        self.fields.facet.value = facet

    def _open_feature(self, event: Event) -> None:
        if self.tabs.bar.value != CAVITY:
            self.tabs.bar.value = ONE_FEATURE
