"""The Forecast page's settings: which forecast is shown, and the form that makes another."""

from pathlib import Path

from panel.widgets import Widget

from fee_app.components.flex import Flex
from fee_app.ui.fields import button, check, number, path_field, select, several, text
from fee_app.ui.runs import run_buttons
from fee_app.ui.settings import group, helped, pair, settings
from fee_app.ui.visit import Visit
from pipelines.forecast.jobs import ForecastSpec, library_source
from pipelines.forecast.results import finished_forecasts
from pipelines.jobs.runs import Run
from pipelines.labels.decisions import labels_version
from pipelines.labels.resolution import annotators
from pipelines.library.catalog import catalog
from pipelines.units import SOURCES, Source
from pipelines.vlbi.array_files import load_array
from pipelines.vlbi.arrays import ARRAYS, Array

NEWEST = {"The newest": ""}
PROJECT_ORDER = {"Everyone's, in order": ""}
SOURCE_MENU = {"That of the images": ""} | {source.name: key for key, source in SOURCES.items()}
ARRAY_MENU = {f"{array.title} (planned)" if array.caution else array.title: name for name, array in ARRAYS.items()}
DEFAULTS = ForecastSpec()


class ForecastSettings:
    """The page's fields. Each is kept in the address."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self.shown = visit.keep("run", select("Show", NEWEST | self._run_menu()))
        self._source = visit.keep("source", select("Source", SOURCE_MENU))
        self._arrays = visit.keep("array", several("Arrays", ARRAY_MENU, placeholder="All, or the files below"))
        self._files = visit.keep("files", path_field("Array files", "my-array.txt", upload=True, several=True))
        self._like = visit.keep("like", path_field("Real nights", "april11.uvfits", upload=True, several=True))
        self._pa = visit.keep("pa", number("Jet angle (deg)", None, placeholder="usual", start=-360, end=360))
        self._any_angle = visit.keep("any", check("Take any position angle"))
        self._flux = visit.keep("flux", number("Flux (Jy)", None, placeholder="usual"))
        self._images = visit.keep("images", number("Most images", DEFAULTS.images))
        self._seed = visit.keep("seed", number("Seed", DEFAULTS.seed))
        self._networks = visit.keep("networks", check("Try the networks on perfect images", DEFAULTS.networks))
        named = visit.query.get("labels", "")
        self._labels = visit.keep("labels", select("Labels", PROJECT_ORDER | ({named: named} if named else {})))
        self._scheduler = text("Dask scheduler", "this machine")
        for field in (self._files, self._like, self._scheduler):
            field.disabled = not visit.person.is_owner

        self._list_runs = visit.follow(self._run_menu, self._offer_runs, version=self._run_menu)
        self._run_buttons = run_buttons(visit, self._shown_run, self._list_runs)
        visit.follow(
            lambda: annotators(visit.project), self._offer_labels, version=lambda: labels_version(visit.project)
        )

    def telescopes(self) -> list[Widget]:
        """Returns the fields that `arrays` and `source` rest on."""
        return [self._source, self._arrays, self._files]

    def arrays(self) -> list[Array]:
        return [load_array(name) for name in self._array_names() or ARRAYS]

    def source(self) -> Source:
        return SOURCES.get(self._source.value) or library_source(catalog(self._visit.project))

    def side(self) -> Flex:
        new = group(
            "New forecast",
            self._source,
            self._arrays,
            helped(self._files, "In ehtim's format. Download one below the table of arrays, and edit it."),
            helped(self._like, "Try a night's own coverage and noise, and judge its data."),
        )
        advanced = [
            helped(pair(self._pa, self._flux), "By default 288° and 0.5 Jy for M87*; any angle and 2.4 Jy for Sgr A*."),
            self._any_angle,
            self._labels,
            pair(self._images, self._seed),
            self._networks,
            helped(self._scheduler, "The address of a cluster, such as tcp://10.0.0.5:8786."),
        ]
        shown = group("Forecast", self.shown, self._run_buttons)
        start = button("Make a forecast", self._start, primary=True, disabled=not self._visit.person.is_owner)
        return settings(shown, new, advanced=advanced, actions=[start])

    def _start(self) -> None:
        spec = ForecastSpec(
            array=self._array_names(),
            like=[Path(name) for name in self._paths(self._like)],
            source=self._source.value or None,
            pa="random" if self._any_angle.value else self._pa.value,
            flux=self._flux.value,
            images=self._images.value,
            annotators=[self._labels.value] if self._labels.value else None,
            networks=self._networks.value,
            seed=self._seed.value or 0,
            scheduler=self._scheduler.value or None,
        )
        self._visit.start(spec, lambda _: self.shown.param.update(value=""))

    def _array_names(self) -> list[str]:
        return [*self._arrays.value, *self._paths(self._files)]

    def _paths(self, field: Widget) -> list[str]:
        """Returns the files that a field names. Only the owner may have the server read files."""
        names = field.value.split(",") if self._visit.person.is_owner else []
        return [name.strip() for name in names if name.strip()]

    def _shown_run(self) -> Run | None:
        runs = [run for run in finished_forecasts(self._visit.project) if self.shown.value in ("", run.id)]
        return runs[-1] if runs else None

    def _run_menu(self) -> dict[str, str]:
        return {run.title: run.id for run in reversed(finished_forecasts(self._visit.project))}

    def _offer_runs(self, menu: dict[str, str]) -> None:
        self.shown.options = NEWEST | menu
        self.shown.disabled = not menu
        for control in self._run_buttons.objects:
            control.disabled = not (menu and self._visit.person.is_owner)

    def _offer_labels(self, names: list[str]) -> None:
        self._labels.options = PROJECT_ORDER | {name: name for name in names}
