"""Tell apart images that have the same simulation, camera, emission model and time, but other pixels."""

import re
from itertools import zip_longest

import pandas as pd

from pipelines.library.keys import number_text
from pipelines.library.problems import Problem, once_a_folder

TOKENS = re.compile(r"[-+]?\d+(?:\.\d+)?|[^\W\d_]+")
REMEDY = "Add a pattern or values that tell them apart, or remove one."
NOTE = "Other images have the same parameters, so these are kept apart by name. Add a pattern or values that differ. "


def variants(table: pd.DataFrame) -> pd.Series:
    """Return text such as " σ_cut=20" where a view was traced in ways that its emission model does not tell apart.

    These are separate series of the same views, so they share their labels.
    """
    cut_varies = table.groupby(["simulation", "electrons"])["sigma_cut"].transform("nunique") > 1
    theta_g = table["theta_g"].round(2)
    scale_varies = theta_g.groupby(table["simulation"]).transform("nunique") > 1
    variant = number_text(" σ_cut=", table["sigma_cut"].where(cut_varies))
    variant += number_text(" θ_g=", theta_g.where(scale_varies))
    scaled = table[table["scaling"].notna()]
    series = scaled.groupby(["simulation", "setup", variant[scaled.index]]).ngroup()
    is_shared = scaled["scaling"].groupby([series, scaled["snapshot"]]).transform("nunique") > 1
    shared_snapshots = scaled["snapshot"].where(is_shared).groupby(series).transform("nunique")
    # Time windows with a scaling each are one series, although each may share a snapshot with the next.
    side_by_side = shared_snapshots >= scaled["scaling"].groupby(series).transform("nunique")
    return variant + (" scaling=" + scaled["scaling"][side_by_side]).reindex(table.index).fillna("")


def twin_names(table: pd.DataFrame) -> pd.DataFrame:
    """Return text such as " [b]" that keeps twins apart, in the columns `series` and `view`, and empty elsewhere.

    Twins are images that differ only in their pixels and paths. Where the paths show several runs side by side, each
    run gets its own series and views. A twin that is only one more frame stays in its series, as a view of its own.
    """
    key = table["snapshot"] + table["setup"] + table["variant"] + table["scaling"].fillna("")
    key += table["window"].fillna("")
    is_twin = _has_rival(table, key)
    names = pd.Series("", table.index, dtype="str")
    if not is_twin.any():
        return pd.DataFrame({"series": names, "view": names})
    for simulation, twin_keys in key[is_twin].groupby(table["simulation"][is_twin]):
        images = table[table["simulation"] == simulation]
        names[images.index] = _run_names(images, twin_keys)
    is_left = _has_rival(table, key + names) & (key + names).duplicated()
    return pd.DataFrame({"series": names, "view": names.mask(is_left, names + " [image " + table["image_id"] + "]")})


def twin_problems(table: pd.DataFrame) -> list[Problem]:
    """Return the problems of images that have the time of another in their series, or were kept apart by name."""
    is_steady = table["time"].eq(0).groupby(table["simulation"]).transform("all")  # ipole's analytic models are.
    timed = table[table["series"].notna() & ~is_steady]
    first = timed.groupby(["series", "snapshot"])["path"].transform("first")
    repeated = timed[timed.duplicated(["series", "snapshot"])]
    sentences = "It is at the same time in its series as " + first[repeated.index] + f", which is used. {REMEDY}"
    problems = once_a_folder(repeated, sentences)
    apart = timed[timed["run_name"] != ""]
    for image in apart[apart.duplicated(["snapshot", "setup"])].drop_duplicates("simulation").to_dict("records"):
        sentence = "Another image is at the same time with the same parameters, so their series are kept apart by name."
        problems.append(Problem(image["path"], f"{sentence} {REMEDY}", image["frame"]))
    return problems


def _has_rival(table: pd.DataFrame, key: pd.Series) -> pd.Series:
    return table["image_id"].groupby(key).transform("nunique") > 1


def _run_names(images: pd.DataFrame, twin_keys: pd.Series) -> list[str]:
    """Return, for the images of one simulation, the words of their paths that differ between twins."""
    by_place = zip_longest(*images["path"].map(TOKENS.findall), fillvalue="")
    tokens = pd.DataFrame(dict(enumerate(by_place)), index=images.index)
    differs = (tokens.loc[twin_keys.index].groupby(twin_keys).nunique() > 1).any()
    telling = [place for place in tokens.columns[differs] if not _counts_frames(tokens[place], images["snapshot"])]
    names = (" ".join(filter(None, words)) for words in tokens[telling].to_numpy())
    return [f" [{name}]" if name else "" for name in names]


def _counts_frames(words: pd.Series, snapshots: pd.Series) -> bool:
    """Return whether the words at one place in the paths fail to name runs, of which two would have several frames."""
    lasting = (snapshots.groupby(words).nunique() > 1).sum()
    return snapshots.nunique() > 1 and lasting < 2
