"""The Forecast page: whether an array could tell an eruption in its data."""

from collections.abc import Callable

from fee_app.components.flex import Part
from fee_app.pages.forecast import tabs
from fee_app.pages.forecast.finding import first_steps, opening
from fee_app.pages.forecast.side import ForecastSettings
from fee_app.ui.frame import Tabs, frame
from fee_app.ui.live import live_column
from fee_app.ui.visit import Visit
from pipelines.forecast.jobs import ForecastSpec
from pipelines.forecast.results import Forecast, finished_forecasts, read_forecast
from pipelines.jobs.launch import running
from pipelines.labels import resolution


def build(visit: Visit) -> Part:
    project = visit.project
    fields = ForecastSettings(visit)

    def version() -> object:
        return [run.title for run in finished_forecasts(project)]

    def of_the_forecast(cards: Callable[[Visit, Forecast], list[Part]]) -> Callable[[], list[Part]]:
        """Returns what builds some cards from the forecast that is shown. It gives none while there is none."""
        return lambda: cards(visit, read_forecast(project, fields.shown.value)) if version() else []

    def preview() -> list[Part]:
        return [] if version() else tabs.preview(visit, fields.arrays(), fields.source())

    def show_tabs(titles: object) -> None:
        rest.bar.visible = bool(titles)

    top = live_column(
        visit,
        lambda: of_the_forecast(opening)() or first_steps(visit),
        fields.shown,
        version=lambda: version() or (resolution.version(project), running(project, ForecastSpec.kind)),
    )
    before_any = live_column(visit, preview, *fields.telescopes(), version=version)
    builders = {
        "One eruption": of_the_forecast(tabs.pictures),
        "Coverage": of_the_forecast(tabs.coverage),
        "Baselines": of_the_forecast(tabs.baselines),
        "Each eruption": of_the_forecast(tabs.eruptions),
        "Accuracies": of_the_forecast(tabs.accuracies),
        "Assumptions": of_the_forecast(tabs.assumptions),
    }
    rest = Tabs(visit, builders, fields.shown, version=version, quiet=True)
    visit.follow(version, show_tabs, version=version)
    return frame(fields.side(), top, before_any, rest)
