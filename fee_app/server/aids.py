"""What a sighted annotator asks for in a hard case."""

from typing import Any

import pandas as pd

from fee_app.server.route import Route
from pipelines.cnn.scores import judged_probability, provenance, staleness
from pipelines.labels.resolution import view_labels
from pipelines.library.catalog import catalog
from pipelines.library.series import UNITS, series_rows

NEIGHBOURS = 3


class Help(Route):
    """api/help/WHAT?ids=…: what a sighted annotator asks for. None of it is sent unasked."""

    async def get(self, what: str) -> None:
        answer = {"score": self._score, "related": self._related, "labels": self._labels}[what]
        self.write(await self.off_loop(lambda: answer(self.images())))

    def _score(self, rows: pd.DataFrame) -> dict[str, Any]:
        probability = judged_probability(self.project)[rows.index[0]]
        basis = f"{provenance(self.project)} {staleness(self.project)}"
        return {"probability": None if pd.isna(probability) else probability, "basis": basis}

    def _related(self, rows: pd.DataFrame) -> dict[str, Any]:
        table, image = catalog(self.project), rows.iloc[0]
        view = table[(table["view"] == image["view"]) & (table["reference"] == image["reference"])]
        others = view.dropna(subset="r_high").drop_duplicates("r_high").sort_values("r_high").head(8)
        related = {"models": [[item, f"R_high = {value:g}"] for item, value in others["r_high"].items()], "frames": []}
        if pd.notna(image["series"]):
            offset = series_rows(table, image["series"])["clock"] - image["clock"]
            middle = int(offset.abs().argmin())
            near = offset.iloc[max(0, middle - NEIGHBOURS) : middle + NEIGHBOURS + 1].drop(offset.index[middle])
            unit = UNITS[image["clock_name"]]
            related["frames"] = [[item, f"{step:+.4g} {unit}"] for item, step in near.items()]
        return related

    def _labels(self, rows: pd.DataFrame) -> dict[str, Any]:
        labels = view_labels(self.project)[["label", "rater"]].reindex(rows["view"])
        return {"labels": labels.fillna("").to_numpy().tolist()}
