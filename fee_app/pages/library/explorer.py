"""The Library page's scatter, in which a click or a box leads to the images."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from bokeh.events import RangesUpdate, SelectionGeometry
from holoviews.core import Dimensioned

from fee_app.components.renewing import Renewable
from fee_app.plots.holo import hv, to_figure
from fee_app.plots.scatter import counts, mark_size, scatter, shows_labels, span
from fee_app.plots.style import QUANTITIES, pickable, symbol
from fee_app.ui.cards import FIGURES, Download, figure_file, heading
from fee_app.ui.frame import fill_window
from fee_app.ui.galleries import show_images
from fee_app.ui.layout import box, note
from fee_app.ui.picking import guarded
from fee_app.ui.visit import Visit
from pipelines.errors import UserError
from pipelines.labels.queues import ChosenBy
from pipelines.words import counted

CLICK_RADIUS = 0.015  # of the plot's sides


class Zoom(NamedTuple):
    """The part of the plane that is in view."""

    left: float
    right: float
    bottom: float
    top: float

    @classmethod
    def from_text(cls, text: str) -> "Zoom | None":
        """Return the zoom that an address holds, or None if its text is no zoom."""
        try:
            zoom = cls(*map(float, text.split(",")))
        except (TypeError, ValueError):
            return None
        is_valid = np.isfinite(zoom).all() and zoom.left < zoom.right and zoom.bottom < zoom.top
        return zoom if is_valid else None

    def as_text(self) -> str:
        return ",".join(f"{limit:.8g}" for limit in self)


class Drawing(NamedTuple):
    """The scatter of the images that pass the filters."""

    rows: pd.DataFrame  # with `x`, `y` and `fee`
    x: str
    y: str
    chosen_by: ChosenBy  # what the filters rest on
    plot: Dimensioned

    @property
    def axes(self) -> tuple[str, str]:
        return self.x, self.y

    @property
    def style(self) -> str:
        """Drawings with the same axes and the same style can share a figure."""
        return "marks" if shows_labels(self.rows) else "counts"

    @property
    def whole(self) -> Zoom:
        return Zoom(*span(self.rows[self.x]), *span(self.rows[self.y]))


def draw(rows: pd.DataFrame, x: str, y: str, chosen_by: ChosenBy) -> Drawing:
    rows = rows[list({x, y, "fee", "synthetic"})].dropna(subset=[x, y])
    if rows.empty:
        raise UserError(f"None of these images has both {symbol(x)} and {symbol(y)}. Choose other axes.")
    return Drawing(rows, x, y, chosen_by, scatter(rows, x, y, dynamic=False))


class Explorer:
    """A card with the figure of one drawing, which then takes the data of others with its axes and style."""

    def __init__(self, visit: Visit, drawing: Drawing) -> None:
        self.visit = visit
        self.drawing = drawing
        self.title = f"{symbol(drawing.y)} against {symbol(drawing.x)}"
        self.figure = fill_window(to_figure(drawing.plot), reserved=360)
        self.layers = list(self.figure.renderers)
        self.figure.toolbar.active_scroll = None  # The wheel scrolls the page.
        # Counted points have no marks to select, so images are found from the shape that was drawn.
        pickable(self.figure, self.figure.scatter([], []), box=True)
        self.figure.on_event(SelectionGeometry, lambda event: guarded(self._pick)(event))
        self.figure.on_event(RangesUpdate, lambda event: self._zoomed(Zoom(event.x0, event.x1, event.y0, event.y1)))
        if shows_labels(drawing.rows):
            self._list_classes()
        self.caption = Renewable(objects=[note(self._caption())])
        self.card = box(
            heading(visit, self.title, Download(self.title, FIGURES, self._print)), self.figure, self.caption
        )

    def show(self, drawing: Drawing) -> None:
        if drawing is self.drawing:
            return
        before = self.drawing
        self.drawing = drawing
        self.caption.renew([note(self._caption())])
        if shows_labels(drawing.rows):
            for renderer, layer in zip(self.layers, drawing.plot, strict=True):
                renderer.data_source.data = dict(layer.columns())
                renderer.glyph.size = mark_size(drawing.rows)
            self._list_classes()
        if drawing.rows[[drawing.x, drawing.y]].equals(before.rows[[drawing.x, drawing.y]]):
            return  # Only labels have changed, so a zoom stays.
        self.show_whole()

    def show_whole(self) -> None:
        if not shows_labels(self.drawing.rows):
            self._show_counts(self.drawing.plot)
        whole = self.drawing.whole
        self.figure.x_range.update(reset_start=whole.left, reset_end=whole.right)
        self.figure.y_range.update(reset_start=whole.bottom, reset_end=whole.top)
        self._set_limits(whole)
        self.visit.remember(zoom="")

    def zoom_to(self, text: str) -> None:
        """Show the part of the plane that an address holds, or the whole if it holds none."""
        self.show_whole()
        zoom = Zoom.from_text(text)
        if zoom is not None:
            self._set_limits(zoom)
            self._zoomed(zoom)

    def _set_limits(self, zoom: Zoom) -> None:
        self.figure.x_range.update(start=zoom.left, end=zoom.right)
        self.figure.y_range.update(start=zoom.bottom, end=zoom.top)

    def _zoomed(self, zoom: Zoom) -> None:
        text = zoom.as_text()
        self.visit.remember(zoom="" if text == self.drawing.whole.as_text() else text)
        if not shows_labels(self.drawing.rows):
            self._count_again(zoom)

    def _list_classes(self) -> None:
        """Show in the legend only the classes that have marks."""
        for entry, layer in zip(self.figure.legend.items, self.drawing.plot, strict=True):
            entry.visible = len(layer) > 0

    def _description(self) -> str:
        rows = self.drawing.rows
        words = counted(len(rows), "image[s]")
        if rows["synthetic"].any():
            words += f", {rows['synthetic'].sum():,} of them synthetic"
        return f"{words}."

    def _caption(self) -> str:
        return f"{self._description()} Click or drag a box to see them."

    def _print(self, path: Path) -> None:
        definitions = [f"{symbol(name)}: {QUANTITIES[name].description}." for name in (self.drawing.x, self.drawing.y)]
        figure_file(self.title, [[self.figure]], " ".join([self._description(), *definitions])).write(path)

    def _pick(self, event: SelectionGeometry) -> None:
        rows = self.drawing.rows
        shape = event.geometry
        if shape["type"] == "rect" and event.final:
            across = rows[self.drawing.x].between(*sorted([shape["x0"], shape["x1"]]))
            up = rows[self.drawing.y].between(*sorted([shape["y0"], shape["y1"]]))
            self._open(rows[across & up])
        elif shape["type"] == "point":
            near = self._near(shape["x"], shape["y"])
            if len(near):
                self._open(near)

    def _near(self, x: float, y: float) -> pd.DataFrame:
        """Return the rows within a click's reach of a point, the nearest first."""
        rows = self.drawing.rows
        across = (rows[self.drawing.x] - x) / (self.figure.x_range.end - self.figure.x_range.start)
        up = (rows[self.drawing.y] - y) / (self.figure.y_range.end - self.figure.y_range.start)
        squared = across**2 + up**2
        return rows.loc[squared[squared < CLICK_RADIUS**2].sort_values().index]

    def _open(self, picked: pd.DataFrame) -> None:
        chosen_by = self.drawing.chosen_by
        if "probability" in (self.drawing.x, self.drawing.y):
            chosen_by |= ChosenBy.SCORES
        if shows_labels(self.drawing.rows) and picked["fee"].notna().any():
            chosen_by |= ChosenBy.LABELS
        show_images(self.visit, picked, f"A selection of {self.title}", chosen_by=chosen_by)

    def _count_again(self, zoom: Zoom) -> None:
        """Count the points of the part that is in view, in a thread, and put the counts into the figure."""
        drawing = self.drawing

        def count() -> hv.Image:
            return counts(drawing.rows, drawing.x, drawing.y, (zoom.left, zoom.right), (zoom.bottom, zoom.top))

        def counted(image: hv.Image) -> None:
            if drawing is self.drawing:
                self._show_counts(image)

        self.visit.later(count, counted)

    def _show_counts(self, image: hv.Image) -> None:
        [cloud] = self.layers
        left, bottom, right, top = image.bounds.lbrt()
        cloud.glyph.color_mapper.high = image.range("count")[1]
        cloud.data_source.data = {
            "image": [image.dimension_values("count", flat=False)],
            "x": [left],
            "y": [bottom],
            "dw": [right - left],
            "dh": [top - bottom],
        }
