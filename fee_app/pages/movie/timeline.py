"""The plots beside a movie, on which a range can be selected."""

from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np
from bokeh.events import SelectionGeometry
from bokeh.models import BoxAnnotation, BoxSelectTool, ColumnDataSource

from fee_app.plots.movie import line_width, steer_player, timeline_figures
from fee_app.plots.style import SKY, axis_title, typeset
from fee_app.plots.timeline_data import ADDED, ROWS, USUAL, Columns, opening_limits, timeline_data
from fee_app.ui.layout import box, column
from pipelines.movies.clips import Clip

# The part of the window's height that the rows do not share. In a narrow window, the answer takes more lines.
RESERVED = "(216px + clamp(0px, (1260px - 100vw) / 4, 48px))"
LEAST_HEIGHT = 64


class Timeline:
    """`dragged(start, end)` is called with the times between which a person has dragged.

    It can be made in a thread, since it touches the page only once its `pane` is put there. It has room for the marks
    of the timeline `before` it, so that going back and forth between two series builds nothing.
    """

    def __init__(self, clip: Clip, dragged: Callable[[float, float], None], before: Self | None = None) -> None:
        self._clip = clip
        self._dragged = dragged
        self._shading = BoxAnnotation(visible=False, fill_color=SKY, fill_alpha=0.15, line_color=SKY, line_alpha=0.6)
        figures = timeline_figures(clip, spare=before._spare_sources() if before else None)
        steer_player(figures)
        for made in figures:
            drag = BoxSelectTool(dimensions="width", renderers=[])
            made.add_tools(drag)
            made.toolbar.active_drag = drag
            made.on_event(SelectionGeometry, self._selected)
            made.add_layout(self._shading)
            axis = made.height - figures[0].height  # The last row holds the time axis.
            share = f"max({LEAST_HEIGHT}px, (100vh - {RESERVED}) / var(--rows))"
            made.stylesheets = [f":host {{ height: calc({share} + {axis}px) !important; }}"]
        self._limits = figures[0].x_range
        self._opens_afresh = False
        self._added_row = figures[len(ROWS)] if clip.settings.row else None
        self._sources: dict[str, ColumnDataSource] = {
            renderer.data_source.name: renderer.data_source for made in figures for renderer in made.renderers
        }
        self._legends = [legend for made in figures for legend in made.legend]
        self._rows = column(*figures, kind="tight", styles={"--rows": str(len(figures))})
        self.pane = box(self._rows)
        self._hide_idle_legends()

    def can_show(self, clip: Clip) -> bool:
        """Return whether these plots have the axes and the sources that a clip needs."""
        own = self._clip
        if (clip.scale, clip.rows["clock_name"].iloc[0]) != (own.scale, own.rows["clock_name"].iloc[0]):
            return False
        if line_width(clip.rows) != line_width(own.rows):
            return False
        needed = timeline_data(clip).keys()
        with_axes = {*USUAL, ADDED} if clip.settings.row else set(USUAL)
        has_rows = self._added_row is not None or not clip.settings.row
        return has_rows and needed <= self._sources.keys() and needed & with_axes == self._sources.keys() & with_axes

    def show(self, clip: Clip) -> None:
        """Put a clip that it `can_show` into the plots."""
        before = self._clip
        self._clip = clip
        if clip is before:
            return
        data = timeline_data(clip)
        for name, source in self._sources.items():
            columns = data.get(name) or _emptied(source)
            if not _are_equal(columns, source.data):
                source.data = columns
        self._hide_idle_legends()
        if clip.settings.row != before.settings.row:
            self._show_added_row(clip.settings.row)
        start, end = opening_limits(clip.rows)
        if self._opens_afresh or (start, end) != opening_limits(before.rows):
            left, right = clip.settings.zoom or (start, end)
            self._limits.update(start=left, end=right, reset_start=start, reset_end=end)
        self._opens_afresh = False

    def forget_zoom(self) -> None:
        """Have the next clip open at its own zoom, even if it spans the same times."""
        self._opens_afresh = True

    def shade(self, span: list[float]) -> None:
        """Mark the range between two times, or no range if the list is empty."""
        changes = {"visible": True, "left": span[0], "right": span[1]} if span else {"visible": False}
        document = self._shading.document
        if document is None:
            self._shading.update(**changes)
        else:  # Panel may report a key or a click without the document's lock, which the next tick has.
            document.add_next_tick_callback(partial(self._shading.update, **changes))

    def _spare_sources(self) -> dict[str, Columns]:
        return {name: _emptied(source) for name, source in self._sources.items() if name in ("drops", "grey")}

    def _hide_idle_legends(self) -> None:
        for legend in self._legends:
            legend.visible = any(item.renderers[0].data_source.length for item in legend.items)

    def _show_added_row(self, name: str | None) -> None:
        assert self._added_row is not None
        self._added_row.visible = name is not None
        self._rows.styles = {"--rows": str(sum(made.visible for made in self._rows.objects))}
        if name is not None:
            self._added_row.yaxis.axis_label = typeset(axis_title(name))

    def _selected(self, event: SelectionGeometry) -> None:
        self._dragged(*sorted([event.geometry["x0"], event.geometry["x1"]]))


def _emptied(source: ColumnDataSource) -> Columns:
    return {column: np.empty(0) for column in source.data}


def _are_equal(first: Columns, second: Columns) -> bool:
    return all(np.array_equal(column, second[name], equal_nan=True) for name, column in first.items())
