"""A visit without a browser: the test itself runs the callbacks that the server's event loop would."""

import threading
from importlib import import_module

import pytest
from bokeh.document import Document
from bokeh.server.callbacks import NextTickCallback
from tornado.ioloop import IOLoop

import pipelines
from fee_app.components.flex import Flex
from fee_app.components.markup import Markup
from fee_app.pages import PAGES
from fee_app.ui.browser_tab import BrowserTab
from fee_app.ui.fields import button, number, select
from fee_app.ui.frame import Tabs
from fee_app.ui.hub import Hub
from fee_app.ui.layout import column, note
from fee_app.ui.live import live_column, updated_column
from pipelines.cnn.jobs import TrainSpec
from pipelines.errors import UserError
from pipelines.labels import database
from pipelines.labels.people import identify, token_of
from tests.waiting import until


def text_of(part):
    if isinstance(part, Flex):
        return " ".join(map(text_of, part.objects)) if part.visible else ""
    return str(part.model.html) if isinstance(part, Markup) and part.model else ""


class Tab:
    def __init__(self, project, build, **query):
        self.document = Document()
        token = token_of(project)
        pages = {"page": build, "other": lambda visit: note("Elsewhere")}
        self.tab = BrowserTab(Hub(project), pages, identify(project, token), token, "dark", self.document)
        self.tab.go({"page": "page"} | query)
        self.visit = self.tab.visit

    def text(self):
        IOLoop.current().run_sync(lambda: None)
        for callback in self.document.session_callbacks:
            if isinstance(callback, NextTickCallback):
                callback.callback()
        return text_of(self.tab.root)

    def wait_for(self, words):
        """Gives all the page's text, once it has these words."""
        until(lambda: words in self.text(), 60)
        return self.text()


@pytest.fixture
def empty_project(tmp_path):
    return pipelines.create_project(tmp_path)


def checked(value):
    if value == 0:
        raise UserError("Zero will not do. Change --speed.")
    return value


@pytest.mark.parametrize("stage", ["version", "compute", "update"])
def test_a_failure_replaces_the_placeholder_and_the_old_result(empty_project, stage):
    speed = number("Speed limit", 1)

    def value_at(*stages):
        return checked(speed.value) if stage in stages else speed.value

    def build(visit):
        return updated_column(
            visit,
            lambda: value_at("version", "compute"),
            lambda _: [note(f"Result {value_at('update')}")],
            visit.keep("speed", speed),
            version=lambda: value_at("version"),
        )

    tab = Tab(empty_project, build, speed="0")
    assert "Working" not in tab.wait_for("Zero will not do. Change “Speed limit”.")
    speed.value = 2
    assert "Zero" not in tab.wait_for("Result 2")
    speed.value = 0
    assert "Result" not in tab.wait_for("Zero")


def test_a_failure_that_has_no_place_stays_above_the_page_until_it_is_mended(empty_project):
    speed = number("Speed", 0)

    def build(visit):
        visit.follow(lambda: checked(speed.value), lambda _: None, speed)
        return column()

    tab = Tab(empty_project, build)
    tab.wait_for("This page is not up to date. Zero")
    speed.value = 1
    until(lambda: "Zero" not in tab.text())


def test_a_page_that_cannot_be_built_says_why(empty_project):
    assert "Zero will not do" in Tab(empty_project, lambda visit: checked(0)).text()


@pytest.mark.parametrize("text", ["-1", "11", "NaN", "null", "[1]", "words", '"1"'])
def test_a_value_that_no_field_could_hold_is_dropped_from_the_address(empty_project, text):
    widgets = {"speed": number("Speed", 1.0, end=10), "level": select("Level", [1, 2])}

    def build(visit):
        return column(*(visit.keep(name, widget) for name, widget in widgets.items()))

    assert Tab(empty_project, build, speed=text, level=text).visit.query == {}
    assert [widget.value for widget in widgets.values()] == [1.0, 1]


def test_a_refused_value_is_called_by_the_title_of_its_field(empty_project):
    def build(visit):
        visit.name_fields(epochs=number("Passes", 0))
        return live_column(visit, lambda: [TrainSpec(epochs=0)])

    Tab(empty_project, build).wait_for("“Passes” must be at least 1, not 0.")


def test_a_button_rests_until_its_work_is_done(empty_project):
    tab = Tab(empty_project, lambda visit: column())
    done = []
    go_on = threading.Event()
    pressed = button("Invite", lambda: tab.visit.later(go_on.wait, done.append))
    pressed.clicks += 1
    pressed.clicks += 1
    assert pressed.disabled
    go_on.set()
    until(lambda: tab.text() is not None and not pressed.disabled)
    tab.visit.hub.pages.shutdown()
    tab.text()
    assert done == [True]


def test_a_page_is_kept_while_it_is_left_and_is_never_shown_outdated(empty_project):
    stored = {"version": 1}
    computed = []

    def build(visit):
        def parts():
            computed.append(stored["version"])
            return [note(f"Version {stored['version']}")]

        return live_column(visit, parts, version=lambda: stored["version"])

    tab = Tab(empty_project, build, colour="red")
    tab.wait_for("Version 1")
    tab.tab.go({"page": "other"})
    assert "Version" not in tab.wait_for("Elsewhere")
    tab.visit.remember(colour="blue")
    tab.visit.go({"page": "page"})
    assert tab.tab.bridge.query == {"page": "other"}

    tab.tab.go({"page": "page"})
    assert "Elsewhere" not in tab.wait_for("Version 1")
    assert tab.tab.bridge.query == {"page": "page", "colour": "blue"}
    assert computed == [1]

    tab.tab.go({"page": "other"})
    stored["version"] = 2
    tab.tab.go({"page": "page"})
    assert "Version 2" in tab.wait_for("Version")

    # A setting that is no field's starts the page afresh, and its own link takes all settings away.
    tab.tab.go({"page": "other"})
    tab.tab.go({"page": "page", "colour": "green"})
    assert tab.tab.visit is not tab.visit
    tab.tab.go({"page": "page"})
    assert tab.tab.bridge.query == {"page": "page"}


@pytest.mark.parametrize("origin", ["page", "other"])
def test_a_link_turns_a_kept_page_to_its_settings_in_one_computation(empty_project, origin):
    computed = []

    def build(visit):
        speed = visit.keep("speed", number("Speed", 1))
        level = visit.keep("level", select("Level", ["low", "high"]))

        def parts():
            computed.append(f"{speed.value} {level.value} {visit.query.get('zoom')}")
            return [note(computed[-1])]

        shown = live_column(visit, parts, speed, level)
        visit.on_link(["zoom"], shown.refresh)
        return shown

    def follow(words, **settings):
        if origin == "other":
            tab.tab.go({"page": "other"})
        tab.tab.go({"page": "page"} | settings)
        tab.wait_for(words)
        return tab.tab.bridge.query

    tab = Tab(empty_project, build, zoom="2")
    tab.wait_for("1 low 2")
    assert follow("3 high None", speed="3", level="high") == {"page": "page", "speed": "3", "level": "high"}
    assert follow("1 low 5", zoom="5") == {"page": "page", "zoom": "5"}
    assert tab.tab.visit is tab.visit
    assert computed == ["1 low 2", "3 high None", "1 low 5"]

    # The fields of a new visit drop what they cannot hold.
    assert follow("4 low None", speed="4", level="middle") == {"page": "page", "speed": "4"}
    assert tab.tab.visit is not tab.visit


def test_a_tab_is_built_again_only_when_its_inputs_change(empty_project):
    speed = number("Speed", 1)
    built = []
    made = []

    def parts(title):
        built.append(title)
        return [note(f"{title} at {checked(speed.value)}")]

    def build(visit):
        made.append(Tabs(visit, {"First": lambda: parts("First"), "Second": lambda: parts("Second")}, speed))
        return made[0]

    tab = Tab(empty_project, build)
    bar = made[0].bar
    tab.wait_for("First at 1")
    bar.value = "Second"
    assert "First" not in tab.wait_for("Second at 1")
    bar.value = "First"
    assert "Second" not in tab.wait_for("First at 1")
    assert built == ["First", "Second"]
    speed.value = 0
    assert "First" not in tab.wait_for("Zero")
    speed.value = 2
    tab.wait_for("First at 2")
    bar.value = "Second"
    assert "Second at 2" in tab.wait_for("Second")


def test_no_page_waits_for_the_label_store_on_the_event_loop(trained, monkeypatch):
    connect = database.sqlite3.connect
    monkeypatch.setattr(BrowserTab, "_start", lambda self: None)
    waited = set()
    for name in PAGES:

        def noting(*arguments, name=name, **options):
            waited.add(name)
            return connect(*arguments, **options)

        monkeypatch.setattr(database.sqlite3, "connect", connect)
        project = pipelines.open_project(trained.root)
        monkeypatch.setattr(database.sqlite3, "connect", noting)
        assert "This failed" not in Tab(project, import_module(f"fee_app.pages.{name}").build).text(), name
    assert not waited
