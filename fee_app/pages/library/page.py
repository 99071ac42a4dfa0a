"""The Library page: what the library holds, as a gallery, a scatter and tables, and the forms that add to it."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from fee_app.components.deck import Deck
from fee_app.components.flex import Flex, Part
from fee_app.pages.library.filters import LibrarySettings
from fee_app.pages.library.finding import library_finding
from fee_app.pages.library.import_form import ImportForm
from fee_app.pages.library.source_form import SourceForm
from fee_app.pages.library.trace_form import TraceForm
from fee_app.ui.answer import answer
from fee_app.ui.cards import table_card
from fee_app.ui.fields import button
from fee_app.ui.frame import Tabs, frame
from fee_app.ui.galleries import gallery, show_images
from fee_app.ui.layout import box, column, note, row, toolbar
from fee_app.ui.live import live_column, updated_column
from fee_app.ui.settings import settings
from fee_app.ui.visit import Visit
from pipelines.browsing import filtered, model_of, model_table
from pipelines.cnn.scores import scores_and_labels_version
from pipelines.indexing_job import IndexSpec
from pipelines.jobs.launch import running
from pipelines.labels.access import Right, may
from pipelines.labels.queues import ChosenBy
from pipelines.library.catalog import is_current, problems
from pipelines.library.facets import in_group, in_words

if TYPE_CHECKING:
    from fee_app.pages.library.explorer import Drawing, Explorer

FORMS: dict[str, type[SourceForm | ImportForm | TraceForm]] = {
    "add": SourceForm,
    "import": ImportForm,
    "trace": TraceForm,
}
MODEL_TITLES = {
    "series": "Model",
    "frames": "Images",
    "start": "From",
    "end": "To",
    "cadence": "Cadence",
    "gaps": "Gaps",
    "fee": "FEE",
    "non_fee": "non-FEE",
    "synthetic": "Synthetic",
}
GROUP_TITLES = {
    "simulations": "Simulations",
    "models": "Models",
    "frames": "Images",
    "fee": "FEE",
    "non_fee": "non-FEE",
}
MODEL_DEFINITIONS = {
    "Model": "A series: its simulation, spin a, inclination i in degrees, and emission model.",
    "From": "The time of its first image, in t_g unless its name ends in another clock, such as “by hours”.",
    "To": "The time of its last image.",
    "Cadence": "The median time between two images.",
    "Gaps": "The steps in time that are over 1.5 cadences long.",
    "FEE": "Its images whose label that trains is a flux eruption event.",
}
# Where the two do not fit side by side, as beside the drawer, the scatter goes above the gallery.
WRAPPING = {"flex-wrap": "wrap-reverse"}
HALF = {"flex": "1 1 340px", "width": "auto"}
STYLES = ("marks", "counts")  # of a scatter, as `explorer.Drawing` names them
PROBLEM_TITLES = {"path": "File or folder", "frame": "Frame", "problem": "Problem"}


def build(visit: Visit) -> Part:
    return LibraryPage(visit).layout()


class LibraryPage:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.project = visit.project
        self.may_manage = may(visit.person, Right.MANAGE)
        self.settings = LibrarySettings(visit)
        self.explorer: Explorer | None = None  # the one that is shown
        self.explorers: dict[str, Explorer] = {}  # the latest of each of the `STYLES`
        self.scatters = Deck(STYLES)
        self.forms: dict[str, Flex] = {}  # those that were opened, which keep what was typed
        self.open_form = column()
        self.linked_zoom: str | None = None  # what the address asks of the next scatter
        self._read_link()
        visit.on_escape = lambda: self._show_form("")

    def layout(self) -> Part:
        visit = self.visit
        fields = list(self.settings.fields.values())
        axes = [self.settings.x, self.settings.y]
        grouping = [self.settings.by, self.settings.pool_cameras]
        images = live_column(visit, self._gallery, *fields, version=self._version, quiet=True)
        finding = live_column(visit, self._answer, *fields, version=self._answer_version)
        scatter = updated_column(visit, self._draw, self._show_drawing, *fields, *axes, version=self._version)
        tabs = Tabs(
            visit, {"Models": self._models, "Problems": self._problems}, *fields, *grouping, version=self._version
        )
        side = settings(*self.settings.groups(), actions=self._actions())
        visit.on_link(["form"], self._read_link)
        visit.on_link(["zoom"], scatter.refresh)
        images.styles = HALF
        scatter.styles = HALF
        return frame(side, finding, self.open_form, row(images, scatter, styles=WRAPPING), tabs)

    def _read_link(self) -> None:
        usual_form = "" if self.project.settings.sources else "add"
        self._show_form(self.visit.query.get("form", usual_form))
        self.linked_zoom = self.visit.query.get("zoom", "")

    def _actions(self) -> list[Part]:
        action = partial(button, disabled=not self.may_manage)
        return [
            action("Add images…", lambda: self._show_form("add"), primary=True),
            action("Import labels…", lambda: self._show_form("import")),
            action("Trace dumps…", lambda: self._show_form("trace")),
        ]

    def _rescan_button(self, words: str) -> Part:
        return toolbar(button(words, lambda: self.visit.start(IndexSpec()), disabled=not self.may_manage))

    def _show_form(self, name: str) -> None:
        """Open one of `FORMS` below the answer. Any other name closes the one that is open."""
        if name not in FORMS or not self.may_manage:
            self.open_form.objects = []
            self.visit.remember(form="")
            return
        if name not in self.forms:
            self.forms[name] = FORMS[name](self.visit).card(button("Close", lambda: self._show_form("")))
        self.open_form.objects = [self.forms[name]]
        self.visit.remember(form=name)

    def _version(self) -> object:
        return scores_and_labels_version(self.project)

    def _answer_version(self) -> object:
        return self._version(), is_current(self.project), self._was_stopped()

    def _was_stopped(self) -> bool:
        return not is_current(self.project) and not running(self.project, IndexSpec.kind)

    def _rows(self) -> pd.DataFrame:
        return filtered(self.project, self.settings.filters())

    def _answer(self) -> list[Part]:
        parts: list[Part] = [answer(self.visit, library_finding(self.project, self._rows()))]
        if self._was_stopped():
            parts.append(self._rescan_button("Finish indexing"))
        return parts

    def _gallery(self) -> list[Part]:
        filters = self.settings.filters()
        rows = filtered(self.project, filters)
        if rows.empty:
            return []
        parts = gallery(self.visit, rows, "Images", chosen_by=filters.chosen_by, size=12, mixed=not filters.simulation)
        return [box(*parts, styles={"--thumbnail": "21%"})]  # At most four stand side by side.

    def _draw(self) -> "tuple[Explorer, Drawing] | None":
        """Return the scatter's data, with the card that shows it, which is new only if the old one cannot."""
        filters = self.settings.filters()
        rows = filtered(self.project, filters)
        if rows.empty:
            return None
        from fee_app.pages.library.explorer import Explorer, draw  # The gallery must not wait for HoloViews to load.

        drawing = draw(rows, self.settings.x.value, self.settings.y.value, filters.chosen_by)
        built = self.explorers.get(drawing.style)
        if built is not None and built.drawing.axes == drawing.axes:
            return built, drawing
        return Explorer(self.visit, drawing), drawing

    def _show_drawing(self, drawn: "tuple[Explorer, Drawing] | None") -> list[Part]:
        if drawn is None:
            return []
        explorer, drawing = drawn
        self.scatters.show(drawing.style)
        explorer.show(drawing)
        if self.linked_zoom is not None:
            explorer.zoom_to(self.linked_zoom)
            self.linked_zoom = None
        elif explorer is not self.explorer:
            explorer.show_whole()
        self.explorer = explorer
        self.explorers[drawing.style] = explorer
        self.scatters.fill(drawing.style, [explorer.card])
        return [self.scatters]

    def _models(self) -> list[Part]:
        filters = self.settings.filters()
        rows = filtered(self.project, filters)
        if rows.empty:
            return [note("Each series of images will be listed here.")]
        if self.settings.by.value:
            return [self._model_groups(rows, filters.chosen_by)]
        models = model_table(self.project, rows)

        def open_model(place: int, column: int) -> None:
            name = models["series"].iloc[place]
            show_images(self.visit, rows[model_of(rows) == name], name, chosen_by=filters.chosen_by)

        caption = "Labels are those that train. Click a row to see its images."
        return [
            table_card(
                self.visit,
                "Models",
                models,
                caption,
                shown=MODEL_TITLES,
                definitions=MODEL_DEFINITIONS,
                picked=open_model,
            )
        ]

    def _model_groups(self, rows: pd.DataFrame, chosen_by: ChosenBy) -> Part:
        facets = self.settings.model_groups()
        table = model_table(self.project, rows, facets)
        keys = table[facets.group_keys()].to_dict("records")
        shown = table[list(GROUP_TITLES)].rename(columns=GROUP_TITLES)
        shown.insert(0, "Group", list(map(in_words, keys)))

        def open_group(place: int, column: int) -> None:
            show_images(self.visit, rows[in_group(rows, keys[place])], in_words(keys[place]), chosen_by=chosen_by)

        caption = "Labels are those that train. Click a row to see its images."
        return table_card(self.visit, "Models", table, caption, shown=shown, picked=open_group)

    def _problems(self) -> list[Part]:
        listed = problems(self.project)
        if listed.empty:
            return [note("Indexing has found no problem.")]
        title = f"Files that could not be used, or need attention ({len(listed):,})"
        return [
            table_card(self.visit, title, listed, "", self._rescan_button("Look at these again"), shown=PROBLEM_TITLES)
        ]
