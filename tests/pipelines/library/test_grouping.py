"""Which images are one simulation, snapshot, view and series, and what is listed as a problem."""

import shutil
from itertools import count

import numpy as np
import pytest

import pipelines
from pipelines.labels.decisions import record
from pipelines.labels.resolution import labelled_catalog
from pipelines.library.indexing import index, summary
from pipelines.library.sources import add_sources, list_sources
from tests.pipelines.images import files

SHIFTS = count()
MAD = {"header/state": "MAD"}


def image(path, time, extra=None, **options):
    """Write an image whose pixels no other has."""
    path.parent.mkdir(parents=True, exist_ok=True)
    stokes = files.blob(east=next(SHIFTS) % 997 / 100)
    return files.write_ipole(path, stokes, extra={"header/t": time} | (extra or {}), **options)


def movie(folder, extra=None, frames=3, **options):
    for number in range(frames):
        image(folder / f"img_{number}.h5", 5.0 * number, extra, **options)
    return folder


def camera(inclination):
    return {"header/camera/thetacam": inclination}


def indexed(tmp_path, *paths, **options):
    project = pipelines.create_project(tmp_path / "project")
    add_sources(project, paths, **options)
    index(project)
    return project


def counts(project):
    return project.catalog()[["simulation", "snapshot", "view", "series"]].nunique().tolist()


def problem_text(project):
    return "\n".join(project.problems()["path"] + ": " + project.problems()["problem"])


@pytest.mark.parametrize("as_two_sources", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "extra"),
    [("i30", "i60", {}), ("run_inc30", "run_inc60", MAD), ("30/images", "60/images", {}), ("face", "edge", MAD)],
)
def test_one_run_in_two_inclination_folders_is_one_simulation(first, second, extra, as_two_sources, tmp_path):
    folders = [
        movie(tmp_path / "lib" / first, camera(30) | extra),
        movie(tmp_path / "lib" / second, camera(60) | extra),
    ]
    project = indexed(tmp_path, *(folders if as_two_sources else [tmp_path / "lib"]))
    assert counts(project) == [1, 3, 6, 2]
    assert set(project.catalog()["camera"]) == {"i=30", "i=60"} and project.problems().empty


def test_stills_of_one_name_in_two_inclination_folders_are_one_snapshot(tmp_path):
    for inclination in (30, 60):
        movie(tmp_path / "lib" / f"i{inclination}", camera(inclination), drop=["header/t"])
    assert counts(indexed(tmp_path, tmp_path / "lib")) == [1, 3, 6, 0]


def test_folders_traced_from_the_same_dumps_are_joined_by_their_accretion_rate(tmp_path):
    for name, r_high, unit, rate in (("warm", 1, 1e25, 0.3), ("cool", 160, 9e25, 0.3), ("other", 40, 1e25, 0.31)):
        extra = {"header/electrons/rhigh": r_high, "header/units/M_unit": unit, "Mdot": rate * unit}
        movie(tmp_path / "lib" / name, extra)
    table = indexed(tmp_path, tmp_path / "lib").catalog()
    assert table.groupby("simulation")["r_high"].agg(set).to_dict() == {
        "lib a=-0.3": {1, 160},
        "lib/other a=-0.3": {40},
    }


@pytest.mark.parametrize(
    "folders",
    [
        {"mad/i30": camera(30), "sane/i60": camera(60)},
        {"i1": camera(30), "i2": camera(60)},
        {"a": camera(30) | MAD, "b": camera(30) | MAD},
        {"a": camera(30) | MAD | {"Mdot": 1e20}, "b": camera(60) | MAD | {"Mdot": 2e20}},
        {"a": camera(30) | MAD, "b": camera(60) | MAD, "c": camera(60) | MAD},
    ],
)
def test_other_runs_at_the_same_times_stay_apart(folders, tmp_path):
    paths = [movie(tmp_path / "lib" / name, extra) for name, extra in folders.items()]
    assert counts(indexed(tmp_path, *paths))[0] == len(folders)


def test_joined_folders_share_a_flux_table_unless_they_have_their_own(tmp_path):
    for inclination, phi in ((30, 10), (60, 20), (90, None)):
        folder = movie(tmp_path / "lib" / f"i{inclination}", camera(inclination))
        if phi:
            (folder / "fluxes.csv").write_text(f"time,mdot,phi\n0,1,{phi}\n5,1,{phi}\n10,1,{phi}\n")
    phi = indexed(tmp_path, tmp_path / "lib").catalog().groupby("inclination")["phi"].mean()
    assert phi.to_dict() == {30: 10, 60: 20, 90: 10}


@pytest.mark.parametrize(("other", "electrons"), [("koral_varkappa_M87", "variable-kappa"), ("second", "thermal")])
def test_two_electron_models_are_two_series_with_one_label(other, electrons, tmp_path):
    for folder, cut, scaling in (("koral", 1, 56.41), (other, 20, 55.9)):
        for spin in (-0.9, 0.9):
            for time in (1000.0, 1002.0):
                name = f"MAD_spin{spin}_t{time}_Rl1.0_Rh40.0_Munita{scaling}_freq228.00_inc163.00_M87.h5"
                image(tmp_path / "lib" / folder / name, time, {"header/sigma_cut": cut, "header/a": spin})
    for spin, phi in (("m.9", 30), (".9", 50)):
        (tmp_path / f"a{spin}.csv").write_text(f"time,mdot,phi\n1000,1,{phi}\n1002,1,{phi}\n")
    project = indexed(tmp_path, tmp_path / "lib", fluxes=tmp_path / "a{spin}.csv")
    table = project.catalog()
    assert counts(project) == [2, 4, 4, 4] and project.problems().empty
    assert set(table.loc[table["sigma_cut"] == 20, "electrons"]) == {electrons}
    assert table.groupby("spin")["phi"].mean().to_dict() == {-0.9: 30, 0.9: 50}
    record(project, table.iloc[:1], annotator="me", label="fee")
    assert labelled_catalog(project)["fee"].count() == 2


def test_a_run_scaled_to_two_black_holes_is_two_series_of_the_same_views(tmp_path):
    movie(tmp_path / "lib" / "m87", MAD)
    movie(tmp_path / "lib" / "sgra", MAD | {"header/dsource": 4e25})
    project = indexed(tmp_path, tmp_path / "lib")
    assert counts(project) == [1, 3, 3, 2] and project.problems().empty


def test_a_flux_table_serves_the_images_beside_it_and_not_another_run_below(tmp_path):
    movie(movie(tmp_path / "lib") / "other")
    (tmp_path / "lib" / "fluxes.csv").write_text("time,mdot,phi\n0,1,7\n5,1,7\n10,1,7\n")
    assert indexed(tmp_path, tmp_path / "lib").catalog().groupby("simulation")["phi"].count().tolist() == [3, 0]


def test_density_scalings_are_one_series_in_turn_and_two_side_by_side(tmp_path):
    for run, times in {"turn": [(0, 5), (5, 10)], "side": [(0, 5), (0, 5)]}.items():
        for scaling, window in enumerate(times):
            for time in window:
                image(tmp_path / "lib" / run / f"m{scaling}_{time}.h5", float(time))
    project = indexed(tmp_path, tmp_path / "lib", pattern="m{scaling}_*.h5")
    assert project.catalog().groupby("simulation")["series"].nunique().tolist() == [2, 1]
    assert project.problems()["path"].tolist() == [str(tmp_path / "lib" / "turn" / "m1_5.h5")]


def test_a_repeated_time_is_listed_and_leaves_the_movie_whole(tmp_path):
    image(movie(tmp_path / "lib", frames=4) / "img_9.h5", 10.0)
    project = indexed(tmp_path, tmp_path / "lib")
    assert counts(project) == [1, 4, 5, 1] and project.series().sizes == {"time": 4}
    assert f"img_9.h5: It is at the same time in its series as {tmp_path}/lib/img_2.h5" in problem_text(project)


def test_steady_models_have_no_times_to_repeat(shared, tmp_path):
    project = indexed(tmp_path, shared / "ipole-riaf")
    assert len(project.catalog()) == 10 and project.problems().empty


def test_two_runs_in_one_folder_are_listed_and_kept_apart_by_name(tmp_path):
    for number in range(6):
        image(tmp_path / "lib" / f"{'ab'[number % 2]}_{number}.h5", 5.0 * (number // 2))
    project = indexed(tmp_path, tmp_path / "lib")
    assert counts(project) == [1, 3, 6, 2] and "kept apart by name" in problem_text(project)


def test_frames_with_a_date_each_are_a_series_across_midnight(tmp_path):
    (tmp_path / "lib").mkdir()
    for frame in (0, 1, 2, 10, 21):
        files.write_fits(
            tmp_path / "lib" / f"frame_{frame}.fits", files.blob(east=frame)[0], MJD=57850 + (4 + frame) / 24
        )
    assert indexed(tmp_path, tmp_path / "lib").series()["hours"].values.tolist() == [4, 5, 6, 14, 25]


def test_what_is_impossible_or_matches_nothing_is_listed(tmp_path):
    project = pipelines.create_project(tmp_path / "project")
    movie(tmp_path / "spins" / "a94", drop=["fluid_header/geom/mks/a"])
    add_sources(project, [tmp_path / "spins"], pattern="a{spin}/*.h5")
    add_sources(project, [movie(tmp_path / "tilted", camera(400))], pattern="frame{step}.h5")
    (tmp_path / "log_a0.5.csv").write_text("time,mdot,phi\n900,1,1\n901,1,1\n")
    add_sources(project, [movie(tmp_path / "other_spin")], fluxes=tmp_path / "log_a{spin}.csv")
    add_sources(project, [movie(tmp_path / "early")], fluxes=tmp_path / "log_a0.5.csv")
    for name in ("empty/.keep", "plots/0.png", "plots/1.png", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("words")
    add_sources(project, [tmp_path / name for name in ("empty", "plots", "notes.txt")])
    index(project)
    listed = problem_text(project)
    for words in (
        "a94/img_0.h5: The spin must lie between -1 and 1, but the name gives 94, which is not used.",
        "This also concerns 2 more in its folder",
        "the header gives 400",
        "tilted: Its pattern 'frame{step}.h5' matches none of its files",
        "log_a{spin}.csv: It matches no flux table for other_spin a=-0.3",
        "log_a0.5.csv: It matches the time of no image of early",
        "empty: It holds no images",
        "notes.txt: It holds no images",
        "0.png: 2 pictures in this folder were passed over, since they hold no intensities. The formats that are",
    ):
        assert words in listed
    assert len(project.catalog()) == 12 and project.catalog()["spin"].max() < 0


def test_damaged_images_are_listed_and_stay_out_of_the_catalog(tmp_path):
    movie(tmp_path / "lib", frames=1)
    for name, where, value in (("nan", np.s_[:, 12:], np.nan), ("hot", (0, 3, 3), 1e6)):
        stokes = files.blob()
        stokes[where] = value
        files.write_ipole(tmp_path / "lib" / f"{name}.h5", stokes)
    project = indexed(tmp_path, tmp_path / "lib")
    assert len(project.catalog()) == 1 and project.problems()["problem"].str.contains("is damaged").tolist() == [1, 1]


def test_a_simulation_without_the_reference_frequency_says_why_it_has_no_scores(tmp_path):
    project = indexed(tmp_path, movie(tmp_path / "usual"), movie(tmp_path / "low", {"header/freqcgs": 86e9}))
    notes = project.catalog().groupby("frequency")["score_note"].first()
    assert notes[228] == "" and "at the reference frequency of 228 GHz" in notes[86]
    assert f"3 images of low a=-0.3 get no score. {notes[86]}" in summary(project)


def test_options_add_up_are_shown_and_can_be_taken_away(fee, tmp_path):
    def options():
        return list_sources(project).loc[0, ["pattern", "values"]].tolist()

    project = indexed(tmp_path, movie(tmp_path / "lib"), pattern="img_{step}.h5", values={"state": "mad"})
    fee("add", project.root, tmp_path / "lib", "--set", "electrons=kappa", "--set", "r_low=2")
    assert options() == ["img_{step}.h5", "state=MAD, electrons=kappa, r_low=2.0"]
    assert set(project.catalog()["state"] + project.catalog()["electrons"]) == {"MADkappa"}
    fee("add", project.root, tmp_path / "lib", "--set", "state=", "--unset", "pattern", "--unset", "r_low")
    assert options() == ["", "electrons=kappa"] and project.catalog()[["state", "step"]].isna().all(axis=None)
    assert "no option or parameter 'colour'" in fee("add", project.root, tmp_path / "lib", "--unset", "colour").err


def test_the_shared_cases_of_images(cases, tmp_path):
    names = [
        "nan-and-hot-pixels",
        "bunit-spellings",
        "zero-pol-beside-unpol",
        "unread-formats",
        "ehtim-fits-frames-time",
    ]
    project = indexed(tmp_path, *(cases / name for name in names))
    table = project.catalog()
    assert table.groupby("source").size()[[str(cases / name) for name in names]].tolist() == [1, 3, 1, 4, 5]
    assert table["flux"].dropna().tolist() == pytest.approx([2] * 13, rel=1e-5)
    assert problem_text(project).count("It is damaged") == 3
    shutil.rmtree(project.root)
    library = cases / "two-electron-models"
    project = indexed(tmp_path, library / "library", fluxes=library / "koral/analysis_ipole_a{spin}/scalars*.dat")
    assert counts(project) == [2, 6, 6, 4] and project.catalog()["phi"].tolist() == pytest.approx([50] * 12, rel=1e-3)
