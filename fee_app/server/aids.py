"""What an annotator may ask for in a hard case. None of it is sent unasked."""

from typing import TypedDict

import pandas as pd

from fee_app.components.player import outline_data
from fee_app.server.route import Route
from pipelines.cnn.cavities import cavities, outlines
from pipelines.cnn.scores import judged_probability, provenance, scores, staleness
from pipelines.labels.resolution import answers, view_labels
from pipelines.library.catalog import catalog
from pipelines.library.series import UNITS, series_rows
from pipelines.movies.series import kept_rows

STRETCH = 200  # frames whose outlines are sent together, as in components/outlines.js
NEIGHBOURS = 3  # frames on either side
MOST_MODELS = 8


class Card(TypedDict):
    id: str
    badge: str


class Help(Route):
    """api/help/WHAT?ids=…, where WHAT is `score`, `outline`, `outlines`, `related`, `labels` or `current`."""

    async def get(self, what: str) -> None:
        answer = {
            "score": self._score,
            "outline": self._outline,
            "outlines": self._outlines,
            "related": self._related,
            "labels": self._labels,
            "current": self._current,
        }[what]
        pool = self.hub.slow if what == "outlines" else None
        self.write(await self.off_loop(lambda: answer(self.images()), pool))

    def _score(self, rows: pd.DataFrame) -> dict[str, object]:
        probability = judged_probability(self.project)[rows.index[0]]
        basis = f"{provenance(self.project)} {staleness(self.project)}"
        unfamiliar = bool(scores(self.project).at[rows.index[0], "outside_training_range"] == 1)
        return {"probability": None if pd.isna(probability) else probability, "unfamiliar": unfamiliar, "basis": basis}

    def _outline(self, rows: pd.DataFrame) -> dict[str, object]:
        """Return an image's outline, or why it has none. Labels play no part, so that it tells nothing of them."""
        image = rows.iloc[:1]
        votes = scores(self.project).loc[image.index[0]]
        found = outlines(self.project, image.join(cavities(self.project, image))).get(image.index[0])
        if found:
            return {"outline": outline_data(found), "scored": True, "note": ""}
        return {"outline": None, "scored": bool(votes.notna().any()), "note": _why_no_outline(votes)}

    def _outlines(self, rows: pd.DataFrame) -> dict[str, object]:
        """Return by item the outlines of a stretch of a series, which starts at the given image."""
        series = kept_rows(self.project, rows["series"].iloc[0])
        stretch = series.loc[rows.index[0] :].head(STRETCH)
        return {"outlines": {item: outline_data(line) for item, line in outlines(self.project, stretch).items()}}

    def _related(self, rows: pd.DataFrame) -> dict[str, object]:
        table = catalog(self.project)
        image = rows.iloc[0]
        return {"cards": [*_at_each_r_high(table, image), *_neighbours(table, image)]}

    def _labels(self, rows: pd.DataFrame) -> dict[str, object]:
        labels = view_labels(self.project)["label"].reindex(rows["view"])
        return {"labels": labels.fillna("").tolist()}

    def _current(self, rows: pd.DataFrame) -> dict[str, object]:
        """Return the person's own answer on an image, and the ruling or the label that trains if that is another's."""
        view = rows["view"].iloc[0]
        given = answers(self.project)
        given = given[(given["view"] == view) & given["kind"].isin(["open", "imported"])]
        own = given[given["annotator"] == self.person.name]
        lines = [{"who": "Your answer", "label": label, "note": ""} for label in own["label"]]
        labels = view_labels(self.project)
        if view in labels.index:
            training = labels.loc[view].to_dict()
            if training["kind"] == "ruling":
                lines.append({"who": "Ruling", "label": training["label"], "note": training["note"]})
            elif training["annotator"] != self.person.name:
                lines.append(
                    {"who": "Label that trains", "label": training["label"], "note": f"by {training['rater']}"}
                )
        return {"answers": lines}


def _why_no_outline(votes: pd.Series) -> str:
    if votes["outside_training_range"] == 1:
        return "This image is unfamiliar to the detector, so it has no verdict and no outline."
    if pd.isna(votes["consensus"]):
        return "This image has no score, and so no outline."
    if votes["consensus"] == 1 or votes["majority"] == 1:
        return "The detector calls this image FEE, but no cavity can be outlined in it."
    return "The detector calls this image non-FEE, so it has no outline."


def _at_each_r_high(table: pd.DataFrame, image: pd.Series) -> list[Card]:
    """Return the images of the same view, one for each R_high."""
    alike = table[(table["view"] == image["view"]) & (table["reference"] == image["reference"])]
    r_high = alike["r_high"].dropna().drop_duplicates().sort_values().head(MOST_MODELS)
    return [Card(id=str(item), badge=f"R_high = {value:g}") for item, value in r_high.items()]


def _neighbours(table: pd.DataFrame, image: pd.Series) -> list[Card]:
    """Return the frames just before and after an image in its series."""
    if pd.isna(image["series"]):
        return []
    offsets = series_rows(table, image["series"])["clock"] - image["clock"]
    middle = int(offsets.abs().argmin())
    near = offsets.iloc[max(0, middle - NEIGHBOURS) : middle + NEIGHBOURS + 1].drop(offsets.index[middle])
    unit = UNITS[image["clock_name"]]
    return [Card(id=str(item), badge=f"{offset:+.4g} {unit}") for item, offset in near.items()]
