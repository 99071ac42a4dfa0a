"""The fields that filter, group and facet a result, and the card that draws it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from bokeh.plotting import figure
from panel.widgets import Widget

from fee_app.components.controls import Chips
from fee_app.components.flex import Flex, Part
from fee_app.plots.facets import in_rows
from fee_app.ui.cards import figure_file, heading, table_file
from fee_app.ui.fields import check, select, several
from fee_app.ui.layout import box, note, row
from fee_app.ui.picking import when_picked
from fee_app.ui.settings import fold, helped
from fee_app.ui.visit import Visit
from pipelines.browsing import parameter_values
from pipelines.library.catalog import catalog_version
from pipelines.library.facets import PARAMETERS, Facets, Parameter

TITLES: dict[Parameter, str] = {
    "simulation": "Simulation",
    "spin": "Spin",
    "inclination": "Inclination",
    "r_high": "R_high",
    "frequency": "Frequency",
    "electrons": "Electrons",
}
PARAMETER_MENU = {title: name for name, title in TITLES.items()}
FILTER_TITLES: dict[Parameter, str] = {
    "simulation": "Simulations",
    "spin": "Spins",
    "inclination": "Inclinations (deg)",
    "r_high": "R_high",
    "frequency": "Frequencies (GHz)",
    "electrons": "Electron models",
}
MOST_PANELS = 6  # on a page; the exports hold all


@dataclass(frozen=True)
class Axes:
    """The groups of a figure, the parameter along its axis, and those that have a panel for each value."""

    facets: Facets
    across: Parameter
    panels: tuple[Parameter, ...]


def filter_fields(visit: Visit, keys: dict[Parameter, str], **placeholders: str) -> dict[Parameter, Chips]:
    """Returns chips for each parameter, under its key in the address. They offer the values that the catalog holds."""
    project = visit.project

    def offer(values: dict[str, dict[str, str | float]]) -> None:
        for name, chips in fields.items():
            chips.param.update(options=values[name], disabled=len(values[name]) < 2 and not chips.value)

    values = parameter_values(project)
    fields = {
        name: visit.keep(key, several(FILTER_TITLES[name], values[name], placeholder=placeholders.get(name, "All")))
        for name, key in keys.items()
    }
    offer(values)
    visit.follow(lambda: parameter_values(project), offer, version=lambda: catalog_version(project))
    return fields


class FacetFields:
    """Filters, the parameters that are kept apart, and those of a figure's axis and panels. All are in the address."""

    def __init__(self, visit: Visit, *, apart: Sequence[Parameter] = ()) -> None:
        keys = {name: f"only_{name}" for name in PARAMETERS}
        self._filters = filter_fields(visit, keys, frequency="The reference", electrons="The reference")
        self._by = visit.keep(
            "by", several("Keep apart", PARAMETER_MENU, placeholder="Only cameras", value=list(apart))
        )
        self._pool_cameras = visit.keep("pool_cameras", check("Pool cameras"))
        self.across = visit.keep("across", select("Against", PARAMETER_MENU, value="spin"))
        self.panels = visit.keep("panels", select("A panel for each", {"Nothing": ""} | PARAMETER_MENU))
        filters = list(self._filters.values())
        self.grouping: list[Part] = [  # These fields say which images are pooled.
            helped(self._by, "Each value of these gets its own result. The rest are pooled."),
            self._pool_cameras,
            fold("Only some images", *filters, filters=filters),
        ]

    @property
    def widgets(self) -> list[Widget]:
        return [*self._filters.values(), self._by, self._pool_cameras, self.across, self.panels]

    def facets(self) -> Facets:
        """Return the filters, and the groups that are kept apart."""
        filters = {name: chips.value for name, chips in self._filters.items()}
        return Facets(**filters, by=self._by.value, pool_cameras=self._pool_cameras.value)

    def axes(self) -> Axes:
        """Return the `facets` with a group for each place on the axis and each panel."""
        panels = (self.panels.value,) if self.panels.value else ()
        by = dict.fromkeys([self.across.value, *panels, *self._by.value])
        return Axes(self.facets().model_copy(update={"by": tuple(by)}), self.across.value, panels)


def facet_card(
    visit: Visit,
    title: str,
    figures: Sequence[figure],
    table: pd.DataFrame,
    caption: str,
    open_group: Callable[[pd.Series], object],
) -> Flex:
    """Returns a card with the `facet_figures` of a table. A click on a mark gives its row to `open_group`."""
    for plot in figures:
        when_picked(plot, lambda picked: open_group(table.loc[picked["index"].iloc[0]]))
    more = ""
    if len(figures) > MOST_PANELS:
        more = f"These are {MOST_PANELS} of {len(figures)} panels. Filter the images to see the others, or export all."
    top = heading(visit, title, figure_file(title, in_rows(figures), caption), table_file(title, table))
    return box(top, *(row(*plots) for plots in in_rows(figures[:MOST_PANELS])), note(more, "plain"), note(caption))
