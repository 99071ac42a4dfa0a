"""`fee`, with a page of every shared control in place of Review."""

import sys

import pandas as pd

from fee_app.cli import main
from fee_app.ui import fields
from fee_app.ui.cards import table_card
from fee_app.ui.frame import frame
from fee_app.ui.layout import box, note
from fee_app.ui.live import live_column
from fee_app.ui.runs import run_buttons
from fee_app.ui.settings import group, settings
from pipelines.jobs.runs import list_runs


def build(visit):
    widgets = [
        visit.keep("fruit", fields.several("Fruit", {"Apple": "a", "Pear": "p", "Peach": "h"})),
        visit.keep("path", fields.path_field("Sheet", upload=True, folders=True)),
        visit.keep("ripe", fields.check("Only ripe ones")),
    ]

    weight = visit.keep("weight", fields.number("Weight", 1.0, end=10))
    weigh = fields.button("Weigh", lambda: visit.say(f"It weighs {weight.value}."))

    def open_drawer(row, column):
        visit.overlay.objects = [box(note(f"Opened row {row}"), kind="fee-drawer")]

    def parts():
        table = pd.DataFrame({"x": range(950)})
        return [
            note(f"Chosen: {[widget.value for widget in widgets]}"),
            table_card(visit, "Numbers", table, picked=open_drawer, definitions={"x": "A number."}),
        ]

    runs = run_buttons(visit, lambda: list_runs(visit.project)[0], lambda: visit.say("The run has changed."))
    return frame(settings(group("", *widgets, weight, weigh, runs)), live_column(visit, parts, *widgets))


if __name__ == "__main__":
    sys.modules["fee_app.pages.review"] = sys.modules[__name__]
    sys.exit(main())
