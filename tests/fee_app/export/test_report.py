import re
import shutil
import subprocess
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from PIL import Image

from fee_app.export import aastex, printing
from fee_app.export.journal import stamps
from fee_app.export.printing import save
from fee_app.export.report import write_report
from fee_app.export.report_entry import ReportEntry, write_entry
from fee_app.export.report_settings import SECTIONS, ReportSettings
from fee_app.export.ticks import labels_touch
from fee_app.plots.examples import example_figure
from fee_app.plots.style import chart
from pipelines.cnn.starter import STARTER_ORIGIN
from pipelines.library.rendering import Frame
from tests.conftest import absent
from tests.printed import redraw

# What \columnwidth and \textwidth are in AASTeX 6.3.1, in TeX's points.
COLUMN = 242.26653 / 72.27
PAGE = 513.11743 / 72.27
LATEX_FAULTS = re.compile(r"Overfull \\hbox \(\d\d.*|.*(?:too large|Missing character|undefined).*")
ROUGH_TEXT = ['\\input{x} 5% & $#_^~ [a] *b* "q"', "Łódź, José, 黑洞 😀", "R_high ≥ 10, χ² ≈ 1°\tx\n\ny", "-3", ""]


def inches(pdf):
    return float(re.search(rb"/MediaBox \[ ?0 0 ([\d.]+)", pdf.read_bytes())[1]) / 72


def faults(sheet):
    """What a referee would send a figure back for."""
    found = []
    inked = sheet.get_tightbbox()
    if min(inked.x0, inked.y0, sheet.get_figwidth() - inked.x1, sheet.get_figheight() - inked.y1) < -0.03:
        found.append("something is cut off")
    found += [f"small type: {text}" for text in sheet.findobj(Text) if text.get_text() and text.get_fontsize() < 8]
    legends = [*sheet.legends, *filter(None, (axes.get_legend() for axes in sheet.axes))]
    for axes in sheet.axes:
        if labels_touch(axes.xaxis) or labels_touch(axes.yaxis):
            found.append(f"tick labels touch by {axes.get_xlabel()!r}, {axes.get_ylabel()!r}")
        if any(legend.get_window_extent().padded(-1).overlaps(axes.bbox) for legend in legends):
            found.append("a legend covers data")
        if axes.bbox.width < 0.6 * sheet.dpi and axes.get_label() != "<colorbar>":
            found.append("a panel is too narrow")
        texts = [text.get_window_extent() for text in axes.texts]
        if any(first.padded(-1).overlaps(second) for first, second in combinations(texts, 2)):
            found.append("texts overlap")
        if axes.xaxis.label.get_window_extent().width > axes.bbox.width + 0.6 * sheet.dpi:
            found.append(f"{axes.get_xlabel()!r} is too long for its panel")
    return found


@pytest.fixture
def referee(monkeypatch):
    """Looks at each figure that is printed, and keeps its faults under the start of its caption."""
    draw = printing.draw_sheet
    found = {}

    def drawn(arranged, *, caption, **options):
        sheet = draw(arranged, caption=caption, **options)
        if listed := faults(sheet):
            found[caption[:60]] = listed
        return sheet

    monkeypatch.setattr(printing, "draw_sheet", drawn)
    return found


def test_the_report_is_fit_for_a_journal_and_says_what_it_skipped(trained, fee, referee, tmp_path):
    folder = tmp_path / "report"
    assert fee("report", trained.root, "-o", folder).status == 0
    assert referee == {}
    figures = {path.stem: inches(path) for path in folder.glob("*.pdf")}
    assert {name.partition("-")[0] for name in figures} >= {f"figure{n}" for n in (1, 2, 3, 4, 5, 6, 8, 9, 10, 11)}
    assert all(0.99 < width / COLUMN <= 1 or 0.99 < width / PAGE <= 1 for width in figures.values())

    page = (folder / "report.html").read_text()
    assert "0002-train" in page and "Skipped Table 4" in page and not re.search('(src|href)="http', page)
    drawn = re.findall("<!-- (.*) -->", (folder / "figure5-timeline.svg").read_text())
    assert {r"$\phi$, left", r"$\dot{M}$, right", "FEE by consensus", "Uses synthetic data"} <= set(drawn)
    remarks, _, printed = (folder / "figure5-timeline.tex").read_text().partition(r"\begin{figure*}")
    assert "0002-train" in remarks and "0002-train" not in printed + "".join(drawn)
    library = (folder / "table1-library.tex").read_text()
    assert r"\colhead{$R_{\mathrm{high}}$}" in library and r"\_" not in library


def test_the_author_chooses_figures_series_examples_and_width(project, fee, tmp_path):
    first, second = project.list_series().index[:2]
    images = project.catalog().iloc[[5, 700]]
    flags = ["--figures", "timeline", "--figures", "figure1", "--series", second, "--series", first]
    flags += ["--examples", images["path"].iloc[0], "--examples", images["image_id"].iloc[1], "--width", "single"]
    assert fee("report", project.root, *flags, "-o", tmp_path / "out").status == 0
    widths = {path.stem: inches(path) for path in (tmp_path / "out").glob("*.pdf")}
    assert widths == dict.fromkeys(["figure1-examples", "figure5-timeline", "figure5-timeline-2"], pytest.approx(3.35))
    assert pd.read_csv(tmp_path / "out" / "figure1-examples.csv")["path"].tolist() == images["path"].tolist()
    assert pd.read_csv(tmp_path / "out" / "figure5-timeline.csv")["time"].size == project.series(second)["time"].size

    for flag, cause in {"--figures": "Choose from: table1", "--series": "no series", "--examples": "found"}.items():
        result = fee("report", project.root, flag, "nothing", "-o", tmp_path / "refused")
        assert result.status != 0 and cause in result.err and not (tmp_path / "refused").exists()


def test_an_empty_project_s_report_skips_everything(fee, tmp_path):
    fee("init", tmp_path / "project")
    assert fee("report", tmp_path / "project", "-o", tmp_path / "report").err.count("Skipped") == len(SECTIONS)


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        (f"The starter detector, {STARTER_ORIGIN}.", []),
        ("Run 2, trained on 9 labels of “synthetic truth”, with synthetic images.", ["The detector learnt"]),
        ("Synthetic data. Run 2, trained on 9 labels of “a”, with synthetic images.", ["Uses synthetic data"]),
        ("NOT CONVERGED (few draws). The data are synthetic.", ["Uses synthetic data", "The fit has not con"]),
    ],
)
def test_a_figure_admits_what_its_caption_does(caption, expected):
    assert [stamp[:19] for stamp in stamps(caption)] == expected


def test_an_interval_ends_where_its_numbers_do(tmp_path):
    made = chart(x_range=(0, 10), y_range=(-1, 1))
    made.segment([4], [0], [6], [0], color="#ff0000", line_width=20)
    save([[made]], tmp_path / "bar.png")
    red = np.flatnonzero((np.asarray(Image.open(tmp_path / "bar.png"))[..., :3] == (255, 0, 0)).all(axis=2).any(axis=0))
    box = redraw([[made]]).axes[0].get_position()
    ends = (red[[0, -1]] / Image.open(tmp_path / "bar.png").width - box.x0) / box.width
    assert 10 * ends == pytest.approx([4, 6], abs=0.03)


def test_examples_have_a_true_scale_bar_and_share_a_colour_bar():
    frame = Frame(np.full((8, 16), 170, np.uint8), peak=1, field_of_view=(160, 80), aspect=2, polarization=None)
    first, _, bar = redraw([[example_figure(frame, "FEE"), example_figure(frame, "FEE")]]).axes
    assert np.ptp(first.lines[0].get_xdata()[:2]) / np.ptp(first.get_xlim()) == pytest.approx(50 / 160)
    assert first.texts[0].get_text() == r"50 $\mu$as" and first.bbox.width / first.bbox.height == pytest.approx(2)
    assert bar.get_ylim() == pytest.approx((1e-3, 1))
    assert first.images[0].get_array().max() == pytest.approx(0.1)


def test_too_many_panels_go_on_in_a_second_figure(tmp_path):
    write_entry(ReportEntry("Many.", [[chart(height=400)] for _ in range(4)]), tmp_path / "many", width="single")
    assert re.findall(r"graphics\{(.*)\}", (tmp_path / "many.tex").read_text()) == ["many.pdf", "many-part2.pdf"]


def test_a_deluxetable_has_symbols_units_minus_signs_and_only_text():
    table = pd.DataFrame({"note": ROUGH_TEXT, "r_high": 1, "fwhm": [-0.5, 1, 2, 3, None], "synthetic": True})
    latex = aastex.deluxetables(table, "t", title="5% of φ")
    assert latex.isascii() and r"\input" not in latex
    assert r"\colhead{} & \colhead{} & \colhead{($\mu$as)}" in latex and r"5\% of $\phi$" in latex
    assert r"& 1 & $-$0.5 & yes" in latex and r"\nodata & 1 & \nodata & yes" in latex


def compiled(folder):
    """Run LaTeX and BibTeX on a folder's report.tex as an author would. Gives the last log."""
    if not shutil.which("pdflatex"):
        absent("LaTeX is not installed; `make latex` installs it")
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "report"]
    for command in (latex, ["bibtex", "report"], latex, latex):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    return (folder / "report.log").read_text(errors="replace")


@pytest.mark.acceptance
def test_the_whole_report_compiles_in_aastex_at_both_widths(trained, fee, referee, tmp_path):
    trained.name_run(2, ROUGH_TEXT[0])
    assert fee("holdout", trained.root, "--recipe", "quick").status == 0
    trained.fit_mock(item=trained.catalog().index[0], quick=True)
    long = pd.DataFrame({"note": [" ".join(ROUGH_TEXT), *ROUGH_TEXT] * 15})
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 30))).add_prefix("column_")
    for width, layout in {"single": "twocolumn", "double": "onecolumn"}.items():
        folder = tmp_path / width
        write_report(trained, folder, ReportSettings(width=width))
        assert (folder / "fit-posterior-2.pdf").exists()
        for name, table in {"labels": long, "table1-library": wide}.items():
            write_entry(ReportEntry(" ".join(ROUGH_TEXT), printed=table, title="Rough"), folder / name, width=width)
        manuscript = folder / "report.tex"
        text = manuscript.read_text().replace(r"\bibliography{", r"\nocite{*}\bibliography{")
        manuscript.write_text(text.replace("{aastex631}", f"[{layout}]{{aastex631}}"))

        log = compiled(folder)
        assert LATEX_FAULTS.findall(log) == []
        labels = {label for path in folder.glob("*.tex") for label in re.findall(r"\\label\{(.*?)\}", path.read_text())}
        placed = set(re.findall(r"\\newlabel\{(.*?)\}", (folder / "report.aux").read_text()))
        assert len(labels) > 30 and labels <= placed
        assert (folder / "report.bbl").read_text().count(r"\bibitem") == 7
    assert referee == {}
