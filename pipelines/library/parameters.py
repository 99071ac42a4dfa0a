"""Each image's parameters: from its header, else its name, else what was set for its source."""

from pathlib import PurePath

import numpy as np
import pandas as pd

from pipelines.errors import UserError
from pipelines.library.fields import FIELDS, NUMBERS, RANGES, check_value, type_of
from pipelines.library.patterns import matches, parse_names
from pipelines.library.problems import Problem, once_a_folder
from pipelines.library.setup_words import electrons_named
from pipelines.project.settings import Source

# Names round their numbers, so a name within this of the header agrees with it.
ROUNDING = {"spin": 0.0101, "time": 1.0, "frequency": 1.0, "inclination": 0.51, "azimuth": 0.51}
USUAL_ROUNDING = 0.05


def with_parameters(records: pd.DataFrame, sources: list[Source]) -> tuple[pd.DataFrame, list[Problem]]:
    """Return the records with every field and with `disagreement`, and the problems of values and patterns."""
    named = _from_names(records, sources)
    given, problems = _from_options(records, sources)
    problems += _unmatched_patterns(records, sources)
    table = records.assign(disagreement="")
    for name in FIELDS:
        in_header = records[name] if name in records else pd.Series(index=records.index, dtype=type_of(name))
        origins = {"the header gives": in_header, "the name gives": named[name], "it was set to": given[name]}
        taken = pd.Series(index=records.index, dtype=type_of(name))
        for origin, values in origins.items():
            outside = _outside_range(name, values)
            if outside.any():
                problems += once_a_folder(records[outside], _range_sentences(name, origin, values[outside]))
                values = values.mask(outside)
            differs = _differs(name, taken, values)
            if differs.any():
                said = f"{name} is taken as " + taken[differs].astype("str") + f", but {origin} "
                table.loc[differs, "disagreement"] += said + values[differs].astype("str") + ". "
            taken = taken.fillna(values)
        table[name] = taken
    table["electrons"] = table["electrons"].fillna(_electrons_of_folders(table))
    return table, problems


def _from_names(records: pd.DataFrame, sources: list[Source]) -> pd.DataFrame:
    if records.empty:
        return parse_names(records["path"])
    patterns = records["source"].map({source.path: source.pattern or "" for source in sources})
    parts = [parse_names(paths, str(pattern)) for pattern, paths in records["path"].groupby(patterns)]
    return pd.concat(parts).reindex(records.index)


def _from_options(records: pd.DataFrame, sources: list[Source]) -> tuple[pd.DataFrame, list[Problem]]:
    """Return each record's values from its source's options, and any problems, since project.toml can be edited."""
    values: dict[str, dict[str, str | float]] = {source.path: {} for source in sources}
    problems = []
    for source in sources:
        for name, value in source.values.items():
            try:
                checked = check_value(name, value)
            except UserError as error:
                problems.append(Problem(source.path, f"A value that was set for it is not used. {error}"))
            else:
                values[source.path][name] = checked
    by_source = pd.DataFrame(list(values.values()), index=list(values), columns=FIELDS)
    by_source = by_source.astype({name: type_of(name) for name in FIELDS})
    return by_source.reindex(records["source"]).set_axis(records.index), problems


def _unmatched_patterns(records: pd.DataFrame, sources: list[Source]) -> list[Problem]:
    patterns = {source.path: source.pattern for source in sources}
    problems = []
    for source, paths in records["path"].groupby(records["source"]):
        pattern = patterns[str(source)]
        if pattern and not matches(paths, pattern):
            example = "/".join(PurePath(paths.iloc[0]).parts[-3:])
            sentence = f"Its pattern {pattern!r} matches none of its files, such as {example}. Correct the pattern."
            problems.append(Problem(str(source), sentence))
    return problems


def _outside_range(name: str, values: pd.Series) -> pd.Series:
    if name not in RANGES:
        return pd.Series(False, values.index)
    return (values < RANGES[name].low) | (values > RANGES[name].high)


def _range_sentences(name: str, origin: str, values: pd.Series) -> pd.Series:
    rule = f"{name} must {RANGES[name].rule}"
    return values.map(lambda value: f"The {rule}, but {origin} {value:g}, which is not used. Set the right value.")


def _differs(name: str, first: pd.Series, second: pd.Series) -> pd.Series:
    both = first.notna() & second.notna()
    if name not in NUMBERS:
        return both & (first != second)
    relative = 0 if name == "time" else 1e-3
    return both & ~np.isclose(first, second, rtol=relative, atol=ROUNDING.get(name, USUAL_ROUNDING))


def _electrons_of_folders(table: pd.DataFrame) -> pd.Series:
    """Return the electron model that each image's folders name, from the added one down, and else thermal."""
    places = table[["folder", "source"]].drop_duplicates("folder")
    models = {folder: _electrons_in(folder, source) for folder, source in places.itertuples(index=False)}
    return table["folder"].map(models).astype("str")


def _electrons_in(folder: str, source: str) -> str:
    parts = PurePath(folder).parts
    added = min(len(PurePath(source).parts), len(parts)) - 1
    named = (electrons_named(part) for part in reversed(parts[added:]))
    return next(filter(None, named), "thermal")
