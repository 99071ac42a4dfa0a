"""The owner's tabs on the labels as a whole: whose train, and their backups."""

from panel.widgets import Select

from fee_app.components.flex import Part
from fee_app.ui.cards import heading
from fee_app.ui.fields import button, select
from fee_app.ui.layout import box, note, toolbar
from fee_app.ui.live import live_column
from fee_app.ui.visit import Visit
from pipelines.labels.database import back_up, backups
from pipelines.labels.resolution import annotators, choose_trainers
from pipelines.words import counted

PLACES = ("First", "Second", "Third", "Fourth")


def trainers_card(visit: Visit) -> Part:
    """Return the form for the order of annotators. Only a new annotator redraws it, so that an edit is not lost."""
    return live_column(visit, lambda: [_trainers_form(visit)], version=lambda: annotators(visit.project))


def backups_card(visit: Visit) -> Part:
    def describe() -> list[Part]:
        kept = backups(visit.project)
        if not kept:
            return [note("There is no backup yet.", "plain")]
        return [note(f"The project has {counted(len(kept), 'backup[s]')}. The newest is {kept[-1].name}.", "plain")]

    def back_up_now() -> None:
        visit.as_owner(lambda: back_up(visit.project), lambda _: description.refresh())

    description = live_column(visit, describe)
    advice = note("One is taken daily. To put one in place, stop the server and run `fee labels restore`.")
    return box(
        heading(visit, "Backups of the labels"), description, toolbar(button("Back up now", back_up_now)), advice
    )


def _trainers_form(visit: Visit) -> Part:
    project = visit.project
    first, *others = _menus(annotators(project), project.settings.trainers or [])

    def enable_the_others() -> None:
        for menu in others:
            menu.disabled = not first.value

    def save() -> None:
        order = [menu.value for menu in (first, *others) if menu.value] if first.value else None
        visit.as_owner(lambda: choose_trainers(project, order), lambda _: visit.say("The next run trains on these."))

    enable_the_others()
    first.param.watch(lambda _: enable_the_others(), "value")
    advice = note(
        "An image's label is its ruling, or else the answer of the first person here who has one. “Everyone” puts "
        "the owner first, then imported labels, then invited people. Blind rounds never train."
    )
    return box(heading(visit, "Whose labels train"), toolbar(first, *others, button("Save", save)), advice)


def _menus(names: list[str], order: list[str]) -> list[Select]:
    """Return a menu of the annotators for each place in the order, set to whoever has that place."""
    choices = {name: name for name in names}
    menus = [select(PLACES[0], {"Everyone": ""} | choices, 170)]
    for place in range(1, max(min(len(PLACES), len(names)), len(order))):
        title = PLACES[place] if place < len(PLACES) else f"Number {place + 1}"
        menus.append(select(title, {"Nobody": ""} | choices, 170))
    for menu, name in zip(menus, order, strict=False):
        menu.value = name
    return menus
