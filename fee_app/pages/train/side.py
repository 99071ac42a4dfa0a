"""The Train page's settings: which run is shown, and the forms that train or import another."""

from pathlib import Path
from typing import NamedTuple

from fee_app.components.flex import Flex
from fee_app.pages.train.state import TrainState, runs_version
from fee_app.ui.facets import FacetFields
from fee_app.ui.fields import button, number, path_field, select, text
from fee_app.ui.settings import fold, group, helped, pair, settings
from fee_app.ui.visit import Visit
from pipelines.cnn.holdout import HoldoutSpec
from pipelines.cnn.jobs import ImportSpec, ScoreSpec, TrainSpec
from pipelines.cnn.models import pin_run, pinned_run, ready_runs
from pipelines.cnn.starter import STARTER
from pipelines.labels.decisions import labels_version
from pipelines.labels.resolution import annotators

RECIPES = {"standard: two minutes": "standard", "quick: seconds": "quick", "paper: hours without a GPU": "paper"}
RECIPE_HELP = (
    "quick trains small heads on fixed features, standard fine-tunes the features too, and paper follows Ricarte et al."
)
STARTS = {"The starter detector": "starter", "ImageNet's ResNet-18": "imagenet"}
START_HELP = "What quick and standard go on from. ImageNet needs a download, and can be better with hundreds of labels."
GROUPINGS = {"One simulation at a time": "simulation", "One inclination at a time": "inclination"}
HOLDOUT_HELP = "Trains the recipe above once for each, without its labels, and judges the network on those labels."
PROJECT_ORDER = {"Everyone's, in order": ""}
ACTIVE = {"The active run": ""}
NOTHING = {"Nothing": ""}


class RunMenu(NamedTuple):
    runs: dict[str, str]  # The ids of the ready runs by their titles, from the newest, and then the starter.
    pinned: str  # The pinned run's id, if there is one.


class RunChooser:
    """The menus that choose the runs to show, and the buttons that pin one or score with it."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._menu = self._read_menu()
        self.shown = visit.keep("run", select("Show", ACTIVE | self._menu.runs))
        self.other = visit.keep("other", select("Compare with", NOTHING | self._menu.runs))
        self.incidence = FacetFields(visit, apart=["r_high"])
        self._pin = button("Make active", self._make_active)
        self._unpin = button("Unpin", self._follow_the_newest)
        self._score = button("Score new images", lambda: visit.start(ScoreSpec(run=self.shown.value or None)))
        self._enable()
        self.shown.param.watch(lambda _: self._enable(), "value")
        visit.follow(self._read_menu, self._show_menu, version=lambda: runs_version(visit.project))

    def state(self) -> TrainState:
        return TrainState.of(self._visit.project, self.shown.value, self.other.value, self.incidence.axes())

    def group(self) -> Flex:
        pinning = helped(
            pair(self._pin, self._unpin), "Every page uses the active run: the pinned one, or else the newest."
        )
        fields = self.incidence
        incidence = fold("Incidence by parameter", fields.across, fields.panels, *fields.grouping)
        return group("Detector", self.shown, self.other, pinning, self._score, incidence)

    def _read_menu(self) -> RunMenu:
        project = self._visit.project
        pinned = pinned_run(project)
        runs = {run.title: run.id for run in reversed(ready_runs(project))} | {"The starter detector": STARTER}
        return RunMenu(runs, pinned.id if pinned else "")

    def _show_menu(self, menu: RunMenu) -> None:
        self._menu = menu
        self.shown.options = ACTIVE | menu.runs
        self.other.options = NOTHING | menu.runs
        self._enable()

    def _enable(self) -> None:
        """Disable whatever would do nothing at present."""
        runs, pinned = self._menu
        is_guest = not self._visit.person.is_owner
        shows_the_pinned_run = bool(pinned) and self.shown.value in ("", pinned)
        has_only_the_starter = len(runs) == 1
        self.shown.disabled = has_only_the_starter
        self.other.disabled = has_only_the_starter
        self._pin.disabled = is_guest or has_only_the_starter or shows_the_pinned_run
        self._unpin.disabled = is_guest or not pinned
        self._score.disabled = is_guest

    def _make_active(self) -> None:
        def pin() -> str:
            run = self.state().run
            pin_run(self._visit.project, run.id)
            return f"Run {run.title} is pinned. It stays active until you unpin it."

        self._visit.as_owner(pin, self._announce)

    def _follow_the_newest(self) -> None:
        def unpin() -> str:
            pin_run(self._visit.project, None)
            return "The newest run is active again."

        self._visit.as_owner(unpin, self._announce)

    def _announce(self, message: str) -> None:
        self._visit.say(message)
        self._show_menu(self._read_menu())


def side(visit: Visit, chooser: RunChooser) -> Flex:
    """Returns the side of the page, whose main button trains a new run."""
    project = visit.project
    is_guest = not visit.person.is_owner
    recipe = select("Recipe", RECIPES, disabled=is_guest)
    labels = select("Labels", PROJECT_ORDER, disabled=is_guest)
    start = select("Start from", STARTS, disabled=is_guest)
    grouping = select("Leave out", GROUPINGS, disabled=is_guest)
    epochs = number("Epochs", None, whole=True, start=1, placeholder="usual", disabled=is_guest)
    seed = number("Seed", 0, disabled=is_guest)
    scheduler = text("Dask scheduler", "this machine", disabled=is_guest)
    files = path_field("Networks", "detector.safetensors", upload=True, several=True, disabled=is_guest)
    visit.name_fields(epochs=epochs, seed=seed, scheduler=scheduler, files=files)

    def list_annotators(names: list[str]) -> None:
        labels.options = PROJECT_ORDER | {name: name for name in names}

    def options() -> dict[str, object]:
        return {
            "recipe": recipe.value,
            "start": start.value,
            "annotators": [labels.value] if labels.value else None,
            "epochs": epochs.value,
            "seed": seed.value or 0,
            "scheduler": scheduler.value or None,
        }

    def train() -> None:
        visit.start(TrainSpec.model_validate(options()))

    def test() -> None:
        visit.start(HoldoutSpec.model_validate(options() | {"by": grouping.value}))

    def import_files() -> None:
        paths = [Path(name.strip()).expanduser() for name in files.value.split(",") if name.strip()]
        visit.start(ImportSpec(files=paths, scheduler=scheduler.value or None))

    visit.follow(lambda: annotators(project), list_annotators, version=lambda: labels_version(project))
    return settings(
        chooser.group(),
        group("New run", helped(recipe, RECIPE_HELP), labels),
        fold("Test on unseen images", helped(grouping, HOLDOUT_HELP), button("Test", test, disabled=is_guest)),
        fold(
            "Import networks",
            helped(files, "One exported .safetensors file, or the five .pth files of the paper's network."),
            button("Import", import_files, disabled=is_guest),
        ),
        advanced=[
            helped(start, START_HELP),
            pair(epochs, seed),
            helped(scheduler, "The address of a cluster, such as tcp://10.0.0.5:8786."),
        ],
        actions=[button("Train", train, primary=True, disabled=is_guest)],
    )
