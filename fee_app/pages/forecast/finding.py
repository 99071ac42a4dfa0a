"""What the Forecast page opens with: the answer, and each array's accuracy beside its baselines."""

import pandas as pd

from fee_app.components.flex import Part
from fee_app.pages.forecast.tabs import show_scored
from fee_app.plots.forecast import accuracy_figure, short
from fee_app.plots.forecast_tables import accuracy_caption
from fee_app.ui.answer import Finding, Headline, answer
from fee_app.ui.cards import figure_card, table_file
from fee_app.ui.frame import fill_window
from fee_app.ui.layout import box, note
from fee_app.ui.live import Remedy, empty
from fee_app.ui.picking import when_picked
from fee_app.ui.visit import Visit
from pipelines.forecast.jobs import ForecastSpec
from pipelines.forecast.results import Forecast
from pipelines.forecast.wording import basis, cautions, nights, verdict
from pipelines.jobs.launch import running
from pipelines.labels.resolution import view_labels
from pipelines.library.catalog import catalog
from pipelines.signatures.held_out import ONE_ERUPTION
from pipelines.words import agreeing

QUESTION = "Could a telescope see an eruption? There is no forecast yet."
BACKGROUND = (
    "A forecast observes your labelled images with each array, learns FEE against non-FEE from the noisy data, and is"
    " judged on eruptions that it never saw."
)


def first_steps(visit: Visit) -> list[Part]:
    """Returns the top of the page for a project that has no forecast, with what to do next."""
    labels = view_labels(visit.project).dropna(subset="fee")
    if labels.empty:
        question = answer(visit, Finding(sentence=QUESTION, background=BACKGROUND))
        if catalog(visit.project).empty:
            return [question, empty(visit, "The project has no images.", Remedy("Add images", "library"))]
        return [question, empty(visit, "A forecast needs labels.", Remedy("Label some images", "label"))]
    ready = f"{len(labels):,} views are labelled, by {', '.join(labels['rater'].unique())}."
    advice = f"{BACKGROUND} Choose the arrays, and press Make a forecast."
    for run in running(visit.project, ForecastSpec.kind):
        advice = f"{BACKGROUND} Run {run.title} is making one, which will appear here."
    return [answer(visit, Finding(sentence=QUESTION, background=advice, basis=ready))]


def opening(visit: Visit, forecast: Forecast) -> list[Part]:
    """Returns the answer, what each real observation says, and the main figure."""
    finding = Finding(
        sentence=verdict(forecast),
        headlines=_headlines(forecast),
        basis=basis(forecast),
        cautions=cautions(forecast),
        downloads=[table_file("Forecast", forecast.table)],
    )
    parts: list[Part] = [answer(visit, finding)]
    if sentences := nights(forecast):
        parts.append(box(note("\n".join(sentences), "plain")))
    if not forecast.basis.held_out:
        return [*parts, empty(visit, ONE_ERUPTION, Remedy("Label more images", "label"))]

    def open_images(picked: pd.DataFrame) -> None:
        name = picked["array"].iloc[0]
        show_scored(visit, forecast, f"Worst told by {forecast.titles[name]} first", name)

    plot = when_picked(fill_window(accuracy_figure(forecast), reserved=440, least=240), open_images)
    caption = accuracy_caption(forecast) + (" Synthetic data." if forecast.basis.synthetic else "")
    return [*parts, figure_card(visit, "Accuracy of each array", plot, caption, data=forecast.table)]


def _headlines(forecast: Forecast) -> list[Headline]:
    table = forecast.table
    first = table.iloc[0]
    headlines = []
    if forecast.has_enough_eruptions:
        best = table.loc[table["accuracy"].idxmax()]
        headlines.append(Headline(f"{best['accuracy']:.0%}", f"right by {short(forecast.titles[best['array']])}"))
    if pd.notna(first["baseline"]):
        meaning = "by the time alone" if first["time_only"] > first["fwhm_m_net"] else "by FWHM and m_net alone"
        headlines.append(Headline(f"{first['baseline']:.0%}", f"{meaning}; a guess is 50%"))
    if pd.notna(first["perfect_images"]):
        headlines.append(Headline(f"{first['perfect_images']:.0%}", "by networks on perfect images"))
    return [*headlines, Headline(f"{first['eruptions']:,}", agreeing(first["eruptions"], "separate eruption[s]"))]
