"""Results over many movies. The project's tables are checked on the practice library, the rest on made-up movies."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fee_app.plots import lags as plots
from fee_app.plots.facets import Measure, facet_figures
from pipelines.library.facets import Facets, groups, in_words
from pipelines.movies.lags import TIMED, LagStudy
from pipelines.movies.pools import Movie, Pool
from pipelines.movies.scales import time_scale_of
from pipelines.movies.summaries import event_summary, rotation_summary
from pipelines.timeseries.events import find_events
from tests.printed import redraw

TIME = np.arange(0.0, 3000, 2)
DELAYS = dict(zip(TIMED, [-20, -10, 0, 10, 20, 30, 40], strict=True))


def made_up(simulation, seed, events=7):
    """A movie in which each quantity has a bump, `DELAYS` after the middle of each event of 40 t_g."""
    rng = np.random.default_rng(seed)
    since = TIME[:, None] - 2 * np.round(100 + 200 * np.arange(events) + rng.uniform(-40, 40, events))
    votes = ((since >= 0) & (since < 40)).any(axis=1).astype(float)
    bumps = {name: np.exp(-(((since - 19 - delay) / 15) ** 2)).sum(axis=1) for name, delay in DELAYS.items()}
    rows = pd.DataFrame(bumps) + 0.02 * rng.normal(size=(len(TIME), len(TIMED)))
    angle = np.radians(np.cumsum(np.where(votes == 1, -2, -8)))
    rows = rows.assign(clock=TIME, simulation=simulation, q=np.cos(angle), u=np.sin(angle))
    found = find_events(TIME, votes).assign(phi_drop=1.0, peak_fwhm=1.0, cavity_area_rg=1.0)
    return Movie(f"{simulation} {seed}", rows, votes, found)


def pool(*movies):
    return Pool({"synthetic": True}, list(movies))


def test_planted_delays_come_back_with_intervals():
    study = LagStudy(pool(made_up("a", 0), made_up("b", 1), made_up("c", 2)), max_lag=100)
    summary = study.summary.set_index("column")
    delays = pd.Series(DELAYS)
    assert (summary["events"] == 21).all() and (summary["direction"] == "rises").all()
    assert ((summary["low"] <= delays) & (delays <= summary["high"]) & (summary["high"] - summary["low"] < 6)).all()
    np.testing.assert_allclose(summary["peak"], delays + 19, atol=1.5)
    np.testing.assert_allclose(summary["onset"], delays + 19 - 15 * np.sqrt(np.log(4)), atol=2)
    assert ((summary["onset_low"] <= summary["onset"]) & (summary["onset"] <= summary["onset_high"])).all()
    top = study.stack("fwhm").set_index("lag").loc[30]
    assert top["mean"] == pytest.approx(1, abs=0.03) and top["low"] < top["mean"] < top["high"]
    figures = [plots.timing_figure(study), plots.correlation_figure(study), plots.stack_figure(study, "phi")]
    assert len(redraw([figures]).axes) == 3

    in_days = LagStudy(study.pool, of="phi", max_lag=100, scale=time_scale_of("m87")).summary.set_index("column")
    assert in_days.at["fwhm", "lag"] == pytest.approx(30 * 30_538 / 86_400, rel=0.02)


def test_many_views_of_few_eruptions_get_no_interval():
    views = pool(*(replace(made_up("a", 0), name=f"view {n}") for n in range(3)))
    study = LagStudy(views)
    assert study.summary[["low", "onset_low", "peak_high", "p_value"]].isna().all(axis=None)
    assert study.stack("phi")["low"].isna().all() and study.stack("phi").filter(like="eruption_").shape[1] == 7
    assert len(plots.timing_text(study)) == 21 and "7 separate events in 3 movies" in study.basis
    summary = event_summary(views)
    assert summary["rate"] == pytest.approx(7 / 3) and np.isnan(summary["rate_low"])
    assert np.isnan(rotation_summary(views, 72)[1]["omega_low"])


def test_pooled_events_and_rotation():
    both = pool(made_up("a", 0), made_up("b", 1))
    summary = event_summary(both)
    assert summary["duration"] == 40 and summary["rate_low"] < 7 / 3 < summary["rate_high"]
    rates = pd.DataFrame(rotation_summary(both, 72)).set_index("period")
    assert rates.loc[["fee", "non-fee"], "omega"].tolist() == pytest.approx([-1, -4], abs=0.1)
    assert rates.at["fee", "omega_low"] > rates.at["non-fee", "omega_high"]


def test_cameras_stay_apart_unless_pooling_is_asked_for():
    table = pd.DataFrame(
        {"inclination": [17, 163, 163.01, 163], "camera": ["i=17", "i=163", "i=163", "i=163 azimuth=9"]}
    )
    table = table.assign(synthetic=False, state="MAD", spin=0.9375, reference=True)

    def names(**settings):
        facets = Facets(**settings)
        return [in_words(cells) for cells, _ in groups(facets.chosen(table), facets.group_keys())]

    assert names(by=["none"]) == ["MAD, i=163", "MAD, i=163 azimuth=9", "MAD, i=17"]
    assert names(by=["inclination"], pool_cameras=True) == ["MAD, i = 17°", "MAD, i = 163°"]
    assert names(by=["spin"], spin=[0.94], inclination=[17], pool_cameras=True) == ["MAD, a = 0.9375"]
    (plot,) = facet_figures(table.drop(index=2).assign(y=1.0), Measure("y", "y"), across="spin")
    assert len(plot.legend[0].items) == 3
    (plot,) = facet_figures(table.drop(index=2).assign(y=1.0), Measure("y", "y"), across="inclination")
    assert plot.select_one({"name": "picked"}).data_source.data["x"].tolist() == [17, 163, 164]


def test_every_table_takes_filters_groups_and_a_source(trained, fee):
    def exported(*arguments):
        result = fee("export", trained.root, *arguments)
        assert result.status == 0, result.err
        return pd.read_csv(io.StringIO(result.out))

    images = trained.catalog()
    by_frequency = exported("incidence", "--by", "frequency", "--spin", 0.9).query("state == 'MAD'")
    assert by_frequency["frequency"].tolist() == sorted(images["frequency"].unique())
    assert (by_frequency["consensus_low"] < by_frequency["consensus"]).all()
    assert (by_frequency["consensus"] < by_frequency["consensus_high"]).all()
    models = exported("models", "--by", "r_high", "--pool-cameras").groupby("r_high")["frames"].sum()
    assert models.to_dict() == images["r_high"].value_counts().to_dict()
    assert exported("signatures", "--by", "r_high").groupby("r_high").size().index.tolist() == models.index.tolist()

    events = exported("events")
    assert exported("events", "--by", "spin")["events"].sum() == 1 + (events["gap_before"] >= 50).sum()
    as_sgra = exported("events", "--source", "sgra")
    np.testing.assert_allclose(as_sgra["duration"], events["duration"] * 21.18 / 60)
    np.testing.assert_allclose(as_sgra["peak_fwhm"], events["peak_fwhm"] * 5.225 / images["theta_g"].iloc[0], rtol=1e-5)
    assert exported("series", "--source", "m87").columns[0] == "time_d"
    pooled = exported("rotation", "--by", "spin").set_index("period")["omega"]
    own = exported("rotation", "--series", events["series"][0]).set_index("period")["omega"]
    np.testing.assert_allclose(pooled, own)
    assert len(exported("timings")) == len(events) * len(TIMED)
    assert set(exported("lags", "--of", "phi")["column"]) == {*TIMED, "fee"}
    assert set(exported("onsets")["column"]) == set(TIMED)
    assert exported("correlations", "--max-lag", 50)["lag"].max() == 50
    assert "Choose from: -0.5, 0.9" in fee("export", trained.root, "events", "--spin", 0.3).err
