import pandas as pd
import pytest
from bokeh.document import Document
from bokeh.events import RangesUpdate
from bokeh.model.util import collect_models
from bokeh.models import Plot

from fee_app.components.renewing import Renewable
from fee_app.components.table import Table
from fee_app.plots.style import chart, pickable
from fee_app.ui.layout import box, note, row
from fee_app.ui.picking import when_picked


@pytest.fixture
def holder():
    made = Renewable()
    document = Document()
    made.root = made.get_root(document)
    document.add_root(made.root)
    return made


def dots(heights, *, title="φ", picks=None, **options):
    plot = chart(y=title, x_range=(0, len(heights)), **options)
    pickable(plot, plot.scatter("x", "y", source={"x": list(range(len(heights))), "y": heights}))
    if picks is not None:
        when_picked(plot, lambda rows: picks.append((title, rows["y"].tolist())))
    return plot


def show(holder, plot, words="A caption."):
    holder.renew([box(row(plot), note(words))])
    assert set(holder.root.document.models) == set(collect_models(holder.root))
    return holder.root.select_one({"type": Plot})


def test_a_figure_of_the_same_build_sends_only_its_data_limits_and_words(holder):
    first = show(holder, dots([1, 2]))
    shown = show(holder, dots([5, 6, 7], title="t_g"), "Other words.")
    assert shown is first
    assert shown.renderers[0].data_source.data["y"] == [5, 6, 7]
    assert (shown.x_range.end, shown.x_range.reset_end) == (3, 3)
    assert shown.yaxis[0].axis_label.tags == ["t_g"]
    assert "Other words." in holder.root.elements[0].elements[1].html


def test_picks_and_limits_reach_the_latest_figure_alone(holder):
    picks = []
    shown = show(holder, dots([1, 2], title="first", picks=picks))
    show(holder, dots([3, 4], title="second", picks=picks))
    latest = dots([5, 6], title="third", picks=picks)
    show(holder, latest)
    selected = shown.renderers[0].data_source.selected
    for _ in range(2):
        selected.indices = [1]
    assert picks == [("third", [6])] * 2
    shown.x_range.start = 0.5
    assert latest.x_range.start == 0.5


def test_another_build_or_a_zoom_gets_a_new_figure(holder):
    show(holder, dots([1, 2]))
    logarithmic = dots([1, 2], y_axis_type="log")
    assert show(holder, logarithmic) is logarithmic
    logarithmic._trigger_event(RangesUpdate(logarithmic, x0=0, x1=1, y0=1, y1=2))
    after_zoom = dots([3, 4], y_axis_type="log")
    assert show(holder, after_zoom) is after_zoom
    unfollowed = dots([3, 4], y_axis_type="log", match_aspect=True)
    assert show(holder, unfollowed) is unfollowed


def test_a_table_keeps_its_order(holder):
    table = Table(pd.DataFrame({"n": [2, 1]}))
    holder.renew([box(table)])
    table.click({"sort": "0"})
    holder.renew([box(Table(pd.DataFrame({"n": [30, 10, 20]})))])
    html = holder.root.elements[0].elements[0].html
    assert html.index(">10<") < html.index(">20<") < html.index(">30<")
