"""The newest forecast, as entries of the report."""

from fee_app.export.report_entry import ReportEntry
from fee_app.export.report_settings import Request
from fee_app.plots import forecast as plots
from fee_app.plots import forecast_tables as text
from pipelines.forecast.results import read_forecast
from pipelines.forecast.wording import basis, cautions, nights
from pipelines.words import counted


def accuracies(request: Request) -> list[ReportEntry]:
    """Return the figure and the table of each array's accuracy."""
    forecast = read_forecast(request.project)
    counts = forecast.basis
    eruptions = counted(counts.eruptions, "separate eruption[s]")
    rests_on = f"It rests on {eruptions} in {counted(counts.simulations, 'simulation[s]')}."
    caption = " ".join([text.accuracy_caption(forecast), rests_on, *nights(forecast), *cautions(forecast)])
    figures = [[plots.accuracy_figure(forecast)]] if counts.held_out else []
    title = f"Held-out accuracy of detecting eruptions in {forecast.source.name}"
    return [ReportEntry(caption, figures, forecast.table, text.accuracy_text(forecast), title, basis(forecast))]


def views(request: Request) -> list[ReportEntry]:
    """Return each array's coverage, the eruption as each sees it, and which lengths of baseline matter."""
    forecast = read_forecast(request.project)
    coverage = plots.coverage_figures(forecast.coverage(), forecast.titles)
    entries = [
        ReportEntry(
            f"Each array's coverage. {text.snapshot_caption(forecast.source)}", [coverage], basis=basis(forecast)
        ),
        ReportEntry(text.PICTURES, [plots.picture_figures(forecast)], basis=basis(forecast)),
    ]
    if forecast.basis.held_out:
        caption = f"How much baselines of each length tell FEE from non-FEE. {text.LENGTHS}"
        entries.append(
            ReportEntry(caption, [[plots.length_figure(forecast)]], forecast.baselines(), basis=basis(forecast))
        )
    return entries
