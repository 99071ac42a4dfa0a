"""Clicks and selections in plots and tables."""

from collections.abc import Callable
from typing import ParamSpec

import pandas as pd
from bokeh.plotting import figure

from fee_app.components.drawing import STANDS_IN
from fee_app.plots.style import PICKED
from fee_app.ui.browser_tab import report

Arguments = ParamSpec("Arguments")


def guarded(callback: Callable[Arguments, object]) -> Callable[Arguments, None]:
    """Returns the callback with its errors shown on the page. Panel does that only for its own widgets."""

    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> None:
        try:
            callback(*arguments, **keywords)
        except Exception as error:
            report(error)

    return call


def when_picked(plot: figure, callback: Callable[[pd.DataFrame], object]) -> figure:
    """Call back with the rows of the plot's pickable source that a click or a box selects. Returns the plot."""
    source = plot.select_one({"name": PICKED}).data_source

    def changed(attr: str, old: list[int], new: list[int]) -> None:
        if new and STANDS_IN not in source.selected.tags:
            guarded(callback)(pd.DataFrame(source.data).iloc[new])
            source.selected.indices = []

    source.selected.on_change("indices", changed)
    return plot
