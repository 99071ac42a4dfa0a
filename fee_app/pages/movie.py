"""The Movie page: the paper's Figure 5, alive."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bokeh.events import DoubleTap, SelectionGeometry, Tap
from bokeh.models import BoxAnnotation, BoxSelectTool, CustomJS, WheelZoomTool

from fee_app.components.player import Player
from fee_app.pages import movie_statistics
from fee_app.pages.images import label_rows, show_images
from fee_app.pages.parts import box, button, column, figure_file, heading, note, plot, row, select, toolbar, view
from fee_app.pages.visit import Visit
from fee_app.plots.movie import ROWS, band_data, timeline, verdicts, why_missing
from fee_app.plots.style import SKY, symbol
from pipelines.cnn.scores import scores_version
from pipelines.images.quantities import OBSERVABLES
from pipelines.labels import resolution
from pipelines.labels.ranges import label_range
from pipelines.library.catalog import catalog_version
from pipelines.library.series import UNITS, as_dataset
from pipelines.review.movies import (
    all_series,
    companions,
    default_series,
    describe_scores,
    events_of,
    movie_rows,
    series_table,
)
from pipelines.tables.writing import write_table

BANDS = {"Consensus": "consensus", "Majority": "majority", "Cleaned events": "events"}
SEEK = "window.dispatchEvent(new CustomEvent('fee-seek', {detail: cb_obj.x}))"
ZOOM = "window.dispatchEvent(new CustomEvent('fee-zoom'))"


@dataclass
class Showing:
    """What is on the page now."""

    rows: pd.DataFrame
    player: Player
    figures: list[Any]
    span: tuple[float, float] | None = None

    def chosen(self) -> pd.DataFrame:
        return self.rows[self.rows["clock"].between(*self.span)] if self.span else self.rows


class MoviePage:
    def __init__(self, visit: Visit) -> None:
        self.visit, self.project = visit, visit.project
        self.showing: Showing | None = None
        self.series = visit.keep("series", select("Series", self._names(), 380))
        self.second = visit.keep("second", select("Overlay", self._companions(), 170))
        self.bands = visit.keep("bands", select("Bands", BANDS, 125))
        self.extra = visit.keep(
            "extra", select("Add a row", {"None": ""} | {symbol(name): name for name in OBSERVABLES}, 95)
        )
        self.rule = movie_statistics.Settings(visit)
        self.left, self.right, self.basis, self.range = column(), column(), column(), toolbar()
        self.series.param.watch(self._another, "value")
        visit.follow(self._load, self._show, self.series, self.second, self.extra, version=self._shape, fail=self._fail)
        self.rescore = visit.follow(
            self._judge, self._mark, self.bands, *self.rule.widgets, version=self.version, fail=lambda _: None
        )
        visit.follow(
            self._names,
            lambda names: self.series.param.update(options=names),
            version=lambda: catalog_version(self.project),
        )

    def version(self) -> object:
        return scores_version(self.project), resolution.version(self.project)

    def name(self) -> str | None:
        """The series that was chosen; else the one that the page opened on, even if a longer one has come since."""
        return self.series.value or (
            self.showing.rows["series"].iloc[0] if self.showing else default_series(self.project)
        )

    def rows(self) -> pd.DataFrame:
        return movie_rows(self.project, self.name())

    def layout(self) -> Any:
        self.left.param.update(
            sizing_mode=None, styles={"width": "min(34vw, calc(100vh - 290px))", "flex": "none", "min-width": "300px"}
        )
        plots = column(
            box(toolbar(self.series, self.second, self.bands, self.extra), self.right, self.range, self.basis)
        )
        below = view(
            self.visit,
            lambda: movie_statistics.cards(self.visit, self.rows(), self.rule, self._seek),
            self.series,
            *self.rule.all,
            version=lambda: scores_version(self.project),
        )
        self.rest = column(self.rule.layout(), below)
        return column(row(self.left, plots), self.rest)

    def _seek(self, time: float) -> None:
        if self.showing:
            self.showing.player.seek(time)

    def _names(self) -> dict[str, str]:
        listed = all_series(self.project)
        names = {
            f"{'Synthetic: ' * bool(row.synthetic)}{row.Index} ({row.frames:,})": row.Index
            for row in listed.itertuples()
        }
        return {"The longest series": ""} | names

    def _companions(self) -> dict[str, str]:
        return {"None": ""} | companions(self.project, self.name())

    def _another(self, _: Any) -> None:
        self.showing = None
        self.visit.remember(t="")
        self.second.param.update(options=self._companions(), value="")

    def _shape(self) -> object:
        listed = all_series(self.project)
        return listed["frames"].get(self.name()) if len(listed) else None

    def _load(self) -> tuple[pd.DataFrame, pd.DataFrame | None, list[Any]]:
        rows = self.rows()
        second = movie_rows(self.project, self.second.value) if self.second.value else None
        extra = [self.extra.value] if self.extra.value else []
        return (
            rows,
            second,
            timeline(
                rows, band_data(rows, self.bands.value, self.rule.value()), second=second, extra=extra, height=104
            ),
        )

    def _show(self, found: tuple[pd.DataFrame, pd.DataFrame | None, list[Any]]) -> None:
        rows, second, figures = found
        same = self.showing is not None and self.showing.rows.index.equals(rows.index)
        player = (
            self.showing.player
            if self.showing and same
            else Player(movie=self._movie(rows), sizing_mode="stretch_width", margin=0)
        )
        beside = (
            None if second is None else pd.Series(second.index, second["snapshot"]).reindex(rows["snapshot"]).fillna("")
        )
        player.second = [] if beside is None else beside.tolist()
        self.showing, shading = (
            Showing(rows, player, figures),
            BoxAnnotation(name="range", visible=False, fill_color=SKY, fill_alpha=0.15),
        )
        figures[0].x_range.js_on_change("start", CustomJS(code=ZOOM))
        for made in figures:
            made.add_tools(
                tool := BoxSelectTool(dimensions="width", renderers=[]), wheel := WheelZoomTool(dimensions="width")
            )
            made.toolbar.update(active_drag=tool, active_scroll=wheel)
            made.js_on_event(DoubleTap, CustomJS(args={"span": made.x_range}, code="span.reset()"))
            made.add_layout(shading)
            made.js_on_event(Tap, CustomJS(code=SEEK))
            made.on_event(
                SelectionGeometry, lambda event: self._select(sorted([event.geometry["x0"], event.geometry["x1"]]))
            )
        missing = [
            name
            for row in [*ROWS, ([self.extra.value], [])]
            for name in (*row[0], *row[1])
            if name and rows[name].isna().all()
        ]
        reasons = dict.fromkeys([why_missing(rows, name) for name in missing] + [rows["flux_note"].iloc[0]])
        if not same:
            self.left.objects = [player]
        self.right.objects = [column(*map(plot, figures), styles={}), note(" ".join(reasons).strip())]
        self.rest.visible = True
        self._select(None)
        self.rescore()

    def _movie(self, rows: pd.DataFrame) -> dict[str, Any]:
        start, clock = pd.to_numeric(self.visit.query.get("t", ""), errors="coerce"), rows["clock_name"].iloc[0]
        seconds = {"time": np.nan_to_num(rows["t_g"].iloc[0]), "hours": 3600}.get(clock, 0)
        stokes = {name: [None if pd.isna(x) else float(f"{x:.4g}") for x in rows[name]] for name in ("q", "u")}
        movie = {
            "items": rows.index.tolist(),
            "times": rows["clock"].round(4).tolist(),
            "unit": UNITS[clock],
            "seconds": float(seconds),
        }
        movie |= {
            "cadence": float(np.nan_to_num(rows["clock"].diff().median())),
            "synthetic": bool(rows["synthetic"].any()),
        }
        return movie | stokes | {"start": float(start if pd.notna(start) else rows["clock"].iloc[0])}

    def _fail(self, message: str) -> None:
        self.showing, self.left.objects, self.rest.visible = None, [], False
        self.right.objects = [
            note(message, "empty"),
            button("Add a folder", lambda: self.visit.go({"page": "library"}), primary=True, align="center"),
        ]

    def _judge(self) -> tuple[pd.DataFrame, dict, dict, list, list[str]]:
        rows, rule = self.rows(), self.rule.value()
        events = events_of(rows, rule)[["start", "end"]].to_numpy().tolist()
        return (
            rows,
            band_data(rows, self.bands.value, rule),
            verdicts(rows),
            events,
            describe_scores(self.project, rows),
        )

    def _mark(self, found: tuple[pd.DataFrame, dict, dict, list, list[str]]) -> None:
        rows, bands, marks, events, (basis, caution) = found
        if self.showing is None or not rows.index.equals(self.showing.rows.index):
            return
        self.showing.rows, self.showing.player.events = rows, events
        self.showing.figures[-1].select_one({"name": "bands"}).data = bands
        self.showing.figures[-1].select_one({"name": "verdicts"}).data = marks
        self.basis.objects = [column(note(caution, "warning"), note(f"{rows['series'].iloc[0]}. {basis}"), styles={})]
        self._select(self.showing.span)

    def _select(self, span: Any) -> None:
        """Loop a range of time, and offer what can be done with it."""
        if (showing := self.showing) is None:
            return
        showing.span = tuple(span) if span and showing.rows["clock"].between(*span).any() else None
        rows = showing.chosen()
        showing.player.span = rows["clock"].iloc[[0, -1]].tolist() if showing.span else []
        ends = dict(zip(("left", "right"), showing.span, strict=True)) if showing.span else {}
        showing.figures[0].select_one({"name": "range"}).update(visible=bool(ends), **ends)
        title = f"{len(rows):,} frames from {rows['clock'].iloc[0]:.6g} to {rows['clock'].iloc[-1]:.6g}"

        def label(answer: str) -> None:
            self.visit.later(
                lambda: label_range(self.project, rows, answer, self.visit.person),
                lambda _: self.visit.say(f"Saved {title} as {answer}."),
            )

        actions = [
            button("FEE", lambda: label("fee")),
            button("non-FEE", lambda: label("non-fee")),
            button("Queue", lambda: label_rows(self.visit, rows, title)),
            button("Images", lambda: show_images(self.visit, rows, title)),
            button("Clear", lambda: self._select(None)),
        ]
        self.range.objects = [
            *actions * bool(ends),
            self._exports(showing, title if ends else "Click to seek, scroll to zoom, drag to select a range."),
        ]

    def _exports(self, showing: Showing, title: str) -> Any:
        caption = " ".join([showing.rows["series"].iloc[0] + ".", *describe_scores(self.project, showing.rows)])

        def film(path: Path) -> None:
            from fee_app.plots.film import write_film

            write_film(
                showing.chosen(), band_data(showing.rows, self.bands.value, self.rule.value()), path, caption=caption
            )

        def series(path: Path) -> None:
            if path.suffix == ".nc":
                as_dataset(showing.rows).to_netcdf(path, engine="h5netcdf")
            else:
                write_table(series_table(self.project, self.name()), path)

        files = (
            ("movie", [".mp4", ".gif"], film),
            ("series", [".csv", ".nc"], series),
            figure_file("timeline", [[made] for made in showing.figures], caption),
        )
        links = heading(self.visit, title, *files)
        links.param.update(align="center", css_classes=["fee-quiet"])
        return links


def build(visit: Visit) -> Any:
    return MoviePage(visit).layout()
