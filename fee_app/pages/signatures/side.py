"""The Signatures page's settings."""

from typing import NamedTuple

from panel.widgets import Widget

from fee_app.components.flex import Flex
from fee_app.pages.signatures.state import SignaturesState, facets_of
from fee_app.plots.logistic import meaning
from fee_app.plots.style import symbol
from fee_app.ui.facets import PARAMETER_MENU, filter_fields
from fee_app.ui.fields import check, select, several
from fee_app.ui.settings import fold, group, helped, settings
from fee_app.ui.visit import Visit
from pipelines.labels import resolution
from pipelines.library.catalog import catalog, catalog_version
from pipelines.library.facets import PARAMETERS
from pipelines.signatures.features import KNOWN_FEATURES, TRAINING_LABELS, Choice, has_movies_and_snapshots, label_sets

PRESETS = {"Compact: 7 features": "compact", "Full: 15 features": "full", "Compact, prograde only": "prograde"}
MOVIES = {"If snapshots are few": "", "Always": "yes", "Never": "no"}
OFFERED = [name for name in KNOWN_FEATURES if not name.endswith("_rg")]  # Within a model these have the same z-scores.
FEATURES = {symbol(name): name for name in OFFERED}
APART = {title: name for title, name in PARAMETER_MENU.items() if name != "electrons"}
FIRST = {"The first": ""}
DEFINED_FEATURES = {f"{symbol(name)}: {meaning(name)}": name for name in OFFERED}
LABEL_TITLES = {
    "": "Consensus, if scored",
    "consensus": "All five networks",
    "majority": "Three of five networks",
    TRAINING_LABELS: "The training labels",
}


class Possible(NamedTuple):
    """What a project lets the settings choose between. It is read off the event loop."""

    label_sets: list[str]
    has_movies_and_snapshots: bool
    has_images: bool


class SignatureSettings:
    """The fields that the page's state is made from. Each is kept in the address."""

    def __init__(self, visit: Visit) -> None:
        project = visit.project
        # Until the label store has been read, the menu has only the label set that the address names.
        named_labels = _label_menu([visit.query.get("labels", "")])

        self.preset = visit.keep("preset", select("Set of features", PRESETS))
        self.features = visit.keep("features", several("Or choose features", FEATURES, placeholder="Those of the set"))
        self.labels = visit.keep("labels", select("Labels", named_labels))
        keys = {name: "simulations" if name == "simulation" else name for name in PARAMETERS}
        self.filters = filter_fields(visit, keys, simulation="All but SANE", frequency="The reference")
        self.by = visit.keep("by", several("Keep apart", APART, placeholder="Cameras and electrons"))
        self.pool_cameras = visit.keep("pool_cameras", check("Pool cameras"))
        named_facet = visit.query.get("group", "")
        self.facet = visit.keep("group", select("Group shown", FIRST | {name: name for name in [named_facet] if name}))
        self.movies = visit.keep("movies", select("Use movie frames", MOVIES))
        self.feature = visit.keep("feature", select("Feature", {"The best": ""} | DEFINED_FEATURES))
        self.published = visit.keep("cited", check("Show the published fits"))

        self._disable_overridden_preset()
        self.features.param.watch(lambda _: self._disable_overridden_preset(), "value")
        visit.follow(
            lambda: Possible(label_sets(project), has_movies_and_snapshots(project), not catalog(project).empty),
            self._offer,
            version=lambda: resolution.version(project),
        )
        visit.follow(
            lambda: list(facets_of(project, self.state().choice)),
            self._offer_facets,
            *self.choices(),
            version=lambda: catalog_version(project),
            fail=lambda _: self._offer_facets([]),
        )

    def choices(self) -> list[Widget]:
        """Returns the fields that change the analysis, and not only what is shown of it."""
        return [
            self.preset,
            self.features,
            self.labels,
            *self.filters.values(),
            self.by,
            self.pool_cameras,
            self.movies,
        ]

    def state(self) -> SignaturesState:
        filters = {name: chips.value for name, chips in self.filters.items()}
        choice = Choice(
            preset="compact" if self.features.value else self.preset.value,
            features=self.features.value,
            labels=self.labels.value or None,
            simulations=filters.pop("simulation"),
            **filters,
            by=self.by.value,
            pool_cameras=self.pool_cameras.value,
            movies=self.movies.value == "yes" if self.movies.value else None,
        )
        return SignaturesState(choice, self.feature.value, self.published.value, self.facet.value)

    def side(self) -> Flex:
        filters = self.filters
        others = [filters[name] for name in ("spin", "inclination", "frequency", "electrons")]
        return settings(
            group("Features", self.preset, self.features, self.published),
            group("What counts as a FEE", self.labels),
            group(
                "Images",
                filters["simulation"],
                helped(filters["r_high"], "The ratio of ion to electron temperature where the field is weak."),
                fold("More filters", *others, filters=others),
                helped(self.movies, "Frames of one movie are alike, so they count as one group for each 100 t_g."),
            ),
            group(
                "Groups", helped(self.by, "Each value of these is studied by itself."), self.pool_cameras, self.facet
            ),
            group("One feature", self.feature),
        )

    def _offer(self, possible: Possible) -> None:
        self.labels.options = _label_menu(possible.label_sets)
        self.movies.disabled = not possible.has_movies_and_snapshots
        for field in (self.features, self.published, self.labels, self.by, self.pool_cameras, self.feature):
            field.disabled = not possible.has_images
        self._disable_overridden_preset()

    def _offer_facets(self, facets: list[str]) -> None:
        self.facet.param.update(options=FIRST | {name: name for name in facets if name}, disabled=len(facets) < 2)

    def _disable_overridden_preset(self) -> None:
        self.preset.disabled = bool(self.features.value) or self.features.disabled


def _label_menu(names: list[str]) -> dict[str, str]:
    return {LABEL_TITLES.get(name, name): name for name in ["", *names]}
