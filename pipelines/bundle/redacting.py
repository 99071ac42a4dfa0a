"""Take this machine's paths, and on request people's names, out of text, tables and files."""

import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from pipelines.tables.netcdf import write_netcdf

# These name rules and models. Another name would pass their labels off as a person's.
NOT_PEOPLE = re.compile(r"fluid rule \d+|synthetic (truth|rule: .*)|model-labelled( starter)?")
QUOTED = re.compile("“([^”]+)”")  # Our own sentences quote every name.
NAMING_KEYS = {"annotator", "annotators", "rater", "trainers", "labels", "name"}
FOLDERS = re.compile(r"(?<![^\s'\"“(])(/[^\s/]+)/(?:[^\s/]+/)*")  # of an absolute path; the group is the first
HEADER_LENGTH = 8  # bytes at the start of a safetensors file


class Redaction:
    """`places` gives the stand-in for each source's absolute path. `names` are those to hide, in order."""

    def __init__(self, places: dict[str, str], names: Iterable[str] = ()) -> None:
        self._places = dict(sorted(places.items(), key=lambda place: -len(place[0])))
        everyone = list(dict.fromkeys(names))
        people = [name for name in everyone if not NOT_PEOPLE.fullmatch(name)]
        self.pseudonyms = {name: f"rater {number}" for number, name in enumerate(people, start=1)}
        self._any_case = {name.lower(): self.pseudonyms.get(name, name) for name in everyone}
        longest_first = "|".join(re.escape(name) for name in sorted(everyone, key=len, reverse=True))
        self._names = re.compile(rf"(?i)(?<![^\W_])({longest_first})(?![^\W_])") if people else None

    def of_paths(self) -> "Redaction":
        """Return the redaction that leaves names as they are."""
        return Redaction(self._places)

    def path(self, path: str) -> str:
        """Return a path in a source under that source's stand-in, and of any other absolute path only its name."""
        for place, stand_in in self._places.items():
            if path == place or path.startswith(f"{place}/"):
                return stand_in + path.removeprefix(place)
        return path.rpartition("/")[2] if path.startswith("/") else path

    def words(self, text: str) -> str:
        """Return a name, or text that a person wrote, with a pseudonym for each name in it."""
        if text in self.pseudonyms or self._names is None:
            return self.pseudonyms.get(text, text)
        return self._names.sub(self._pseudonym, text)

    def sentence(self, text: str) -> str:
        """Return text that the program wrote, without its paths' folders and the names that it quotes."""
        if text.startswith("/") and _is_local(text.split("/")[1]):
            return self.path(text)
        text = FOLDERS.sub(lambda match: "" if _is_local(match[1]) else match[0], text)
        return QUOTED.sub(lambda match: f"“{self.words(match[1])}”", text)

    def value(self, value: object, key: str = "") -> object:
        """Return what JSON holds under a key. The address of a scheduler is dropped."""
        if isinstance(value, dict):
            return {name: None if name == "scheduler" else self.value(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.value(inner, key) for inner in value]
        if not isinstance(value, str):
            return value
        if value.startswith(('{"', '["')):
            return self.json(value)
        return self.words(value) if key in NAMING_KEYS else self.sentence(value)

    def json(self, text: str) -> str:
        """Return JSON text, which is unchanged if it has nothing to hide."""
        try:
            content = json.loads(text)
        except ValueError:
            return self.sentence(text)
        cleaned = self.value(content)
        return text if cleaned == content else json.dumps(cleaned, ensure_ascii=False)

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        changed = {}
        for name, column in table.select_dtypes("str").items():
            suspects = column if name in NAMING_KEYS else column[column.str.contains("[/“]")]
            change = self.path if name in ("path", "source") else lambda text, key=name: self.value(text, key)
            cleaned = {text: change(text) for text in suspects.dropna().unique().tolist()}
            if cleaned:
                changed[str(name)] = column.map(cleaned).fillna(column).astype("str")
        return table.assign(**changed)

    def copy(self, source: Path, target: Path) -> None:
        """Copy a file of a run or a calibration, redacted as far as its format holds text."""
        target.parent.mkdir(parents=True, exist_ok=True)
        match source.suffix:
            case ".json":
                target.write_text(self.json(source.read_text(encoding="utf-8")), encoding="utf-8")
            case ".txt":
                target.write_text(self.words(source.read_text(encoding="utf-8")), encoding="utf-8")
            case ".csv":
                cells = pd.read_csv(source, dtype="str", keep_default_na=False)
                self.table(cells).to_csv(target, index=False)
            case ".parquet":
                self._copy_parquet(source, target)
            case ".safetensors":
                self._copy_tensors(source, target)
            case ".nc":
                self._copy_netcdf(source, target)
            case _:
                shutil.copyfile(source, target)

    def _pseudonym(self, match: re.Match[str]) -> str:
        return self.pseudonyms.get(match[0]) or self._any_case.get(match[0].lower(), "rater")

    def _copy_parquet(self, source: Path, target: Path) -> None:
        table = pd.read_parquet(source)
        cleaned = self.table(table)
        if cleaned.equals(table):
            shutil.copyfile(source, target)
        else:
            cleaned.to_parquet(target)

    def _copy_tensors(self, source: Path, target: Path) -> None:
        """The file is the length of a JSON header, that header, and the tensors, whose places count from its end."""
        with source.open("rb") as old, target.open("wb") as new:
            length = int.from_bytes(old.read(HEADER_LENGTH), "little")
            header = self.json(old.read(length).decode()).encode()
            header += b" " * (-len(header) % HEADER_LENGTH)
            new.write(len(header).to_bytes(HEADER_LENGTH, "little") + header)
            shutil.copyfileobj(old, new)

    def _copy_netcdf(self, source: Path, target: Path) -> None:
        import xarray as xr

        with source.open("rb") as stream, xr.open_datatree(stream, engine="h5netcdf") as tree:
            texts = {name: text for name, text in tree.attrs.items() if isinstance(text, str)}
            cleaned = {name: self.value(text) for name, text in texts.items()}
            if cleaned == texts:
                shutil.copyfile(source, target)
            else:
                tree.attrs |= cleaned
                write_netcdf(tree, target)


def _is_local(top: str) -> bool:
    """Return whether this machine has such a folder at its root, so that text which starts so is a path."""
    name = top.strip("/")
    return 0 < len(name) < 256 and Path("/", name).is_dir()
