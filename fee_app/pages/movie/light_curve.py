"""The Movie page without images: a light curve from a table or a uvfits file, its Q-U plane and its Ω_QU."""

import math
from pathlib import Path

import pandas as pd

from fee_app.components.controls import PathField
from fee_app.components.flex import Part
from fee_app.plots.light_curves import qu_figure, stokes_figures
from fee_app.ui.answer import Finding, Headline, answer
from fee_app.ui.cards import figure_card, figure_file, heading, table_card, table_file
from fee_app.ui.fields import button, check, number, path_field, select
from fee_app.ui.frame import fill_window, frame
from fee_app.ui.layout import box, row
from fee_app.ui.live import empty, live_column
from fee_app.ui.settings import group, helped, settings
from fee_app.ui.visit import Visit
from pipelines.files import stamp
from pipelines.labels.access import Right, may, require
from pipelines.movies.light_curves import CurveOptions, LightCurve, curve_rotation, read_light_curve
from pipelines.tables.digits import format_value, format_with_error
from pipelines.tables.noted import Noted
from pipelines.timeseries.rotation import SPEED_LIMIT
from pipelines.units import SOURCES

SOURCE_MENU = {"As the file says": ""} | {source.name: key for key, source in SOURCES.items()}
FILE_HELP = (
    "A polarized uvfits file, or a table of time, i, q and u. Times are in t_g unless their heading names a unit."
)
MEANING = "Ω_QU is the mean rate at which the net linear polarization circles in the Q-U plane. t_g is GM/c³."
TITLES = {
    "omega_qu": "Ω_QU (deg / t_g)",
    "omega_qu_error": "Error",
    "low": "From",
    "high": "To",
    "blocks": "Blocks",
    "averaged_over": "Averaged over (t_g)",
    "noise": "Noise (Jy)",
    "span": "Span (t_g)",
    "mean_i": "Mean I (Jy)",
    "mean_m_net": "Mean m_net",
}
DEFINITIONS = {
    "Error": "The standard error from blocks of time. It holds both the noise and the source's own changes.",
    "From": "The lower end of the 95% interval.",
    "Blocks": "The stretches of time that the error is taken from. A gap ends one.",
    "Noise (Jy)": "The noise of Q and of U in one point: the stated one, or the scatter if that is larger.",
}


def file_group(visit: Visit) -> Part:
    """Returns the field by which the page of movies leads to that of a light curve."""
    file = _file_field(visit)
    file.param.watch(lambda event: visit.go({"page": "movie", "curve": event.new}), "value")
    return group("Without images", helped(file, FILE_HELP))


def curve_page(visit: Visit) -> Part:
    project = visit.project
    is_guest = not may(visit.person, Right.MANAGE)
    file = visit.keep("curve", _file_field(visit), decides_page=True)
    source = visit.keep("source", select("Source", SOURCE_MENU))
    automatic = visit.keep("automatic", check("Average just enough for the noise", True))
    average = visit.keep("average", number("Average over (GM/c³)", 0.0, step=1, disabled=automatic.value))
    automatic.param.watch(lambda event: average.param.update(disabled=event.new), "value")
    speed_limit = visit.keep("speed_limit", number("Speed limit (deg per GM/c³)", float(SPEED_LIMIT), step=2))

    def path() -> Path:
        return project.absolute(str(Path(file.value.strip()).expanduser()))

    def version() -> object:
        return stamp(path()) if file.value and not is_guest else None

    def shown() -> list[Part]:
        if not file.value.strip():
            return [empty(visit, "Choose a table or a uvfits file under “Light curve” to see its Q-U plane.")]
        require(visit.person, Right.MANAGE)  # The path can be that of any file on the server.
        options = CurveOptions(
            source=source.value or None,
            average=None if automatic.value else average.value,
            speed_limit=speed_limit.value,
        )
        key = (path(), stamp(path()), options.source)
        curve = project.memo("light curve", key, lambda: read_light_curve(path(), options.source))
        return _cards(visit, curve, curve_rotation(curve, options))

    side = settings(
        group("Without images", helped(file, FILE_HELP), helped(source, "It turns hours or days into t_g.")),
        group(
            "Q-U rotation",
            automatic,
            helped(average, "0 takes the points as they are."),
            helped(speed_limit, "Faster turns count as zero."),
        ),
        actions=[button("Back to the movies", lambda: visit.go({"page": "movie"}))],
    )
    return frame(side, live_column(visit, shown, file, source, automatic, average, speed_limit, version=version))


def _file_field(visit: Visit) -> PathField:
    return path_field(
        "Light curve", "A .uvfits or .csv file", upload=True, disabled=not may(visit.person, Right.MANAGE)
    )


def _cards(visit: Visit, curve: LightCurve, found: Noted) -> list[Part]:
    rotation = found.table.iloc[0]
    finding = Finding(
        sentence=_sentence(rotation),
        headlines=_headlines(rotation),
        basis=curve.origin,
        cautions=[found.note],
        downloads=[table_file("Q-U rotation", found.table)],
    )
    figures = stokes_figures(curve, height=210)
    plots = figure_file("Light curve", [[made] for made in figures], curve.origin)
    over_time = box(heading(visit, "Light curve", plots, table_file("Light curve", curve.points)), *figures)
    averaged_over = 0.0 if math.isnan(rotation["averaged_over"]) else rotation["averaged_over"]
    plane = fill_window(qu_figure(curve, averaged_over=averaged_over), reserved=400)
    caption = f"The line joins the means from which Ω_QU is found. {curve.origin}"
    return [
        answer(visit, finding),
        row(over_time, figure_card(visit, "Q-U plane", plane, caption)),
        table_card(
            visit, "Q-U rotation", found.table, f"{MEANING} {found.note}", shown=TITLES, definitions=DEFINITIONS
        ),
    ]


def _sentence(rotation: pd.Series) -> str:
    if math.isnan(rotation["omega_qu"]):
        return "This light curve gives no Ω_QU. The caution says why."
    if rotation["high"] < 0:
        return "The polarization circles clockwise in the Q-U plane."
    if rotation["low"] > 0:
        return "The polarization circles anticlockwise in the Q-U plane."
    return "This light curve does not tell which way the polarization circles."


def _headlines(rotation: pd.Series) -> list[Headline]:
    points = Headline(f"{rotation['points']:,}", "points")
    if math.isnan(rotation["omega_qu"]):
        return [points]
    error = rotation["omega_qu_error"]
    if math.isnan(error):
        return [Headline(format_value(rotation["omega_qu"], error), "Ω_QU in degrees per t_g, with no error"), points]
    interval = f"{format_value(rotation['low'], error)} to {format_value(rotation['high'], error)}"
    omega = Headline(format_with_error(rotation["omega_qu"], error), "Ω_QU in degrees per t_g; negative is clockwise")
    return [omega, Headline(interval, "95% interval"), points]
