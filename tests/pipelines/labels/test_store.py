import sqlite3
import time
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pipelines
from pipelines.errors import UserError
from pipelines.labels import database
from pipelines.labels.answering import Decision, Undo, submit
from pipelines.labels.decisions import record
from pipelines.labels.people import Person, add_invitation, identify, invitations, revoke
from pipelines.labels.resolution import answers, choose_trainers, lost_labels_warning, view_labels
from pipelines.labels.restoring import restore
from tests.pipelines.images.files import blob, write_ipole

STEPS = st.lists(
    st.tuples(st.integers(0, 3), st.sampled_from(["fee", "non-fee", "unsure", "later", "undo", "replay"])), max_size=12
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(STEPS)
def test_the_store_agrees_with_a_list(project, steps):
    items, count = (
        project.catalog().query("shown").index,
        database.query(project, "SELECT COUNT(*) FROM decisions").iloc[0, 0],
    )
    person, sent, standing = Person(f"after {count}"), [], []
    for number, (image, label) in enumerate(steps):
        key = f"{count:016x}{number:016x}"
        if label == "undo" and standing:
            sent.append(Undo(id=key, undo=standing.pop().id))
        elif label not in ("undo", "replay"):
            standing.append(Decision(id=key, ticket=items[image], label=label))
            sent.append(standing[-1])
        submit(project, person, sent if label == "replay" else sent[-1:])
    stored = answers(project).query("annotator == @person.name")
    assert dict(zip(stored["item"], stored["label"], strict=True)) == {
        each.ticket: each.label for each in standing if each.label != "later"
    }


def test_a_ruling_then_the_owner_s_order_decide_and_nobody_undoes_another(project):
    image, view = project.catalog()[:1], project.catalog()["view"].iloc[0]

    def label_after(**fields):
        record(project, image, **fields)
        return view_labels(project).loc[view, "label"]

    assert label_after(annotator="list", kind="imported", label="fee", id="a" * 32) == "fee"
    assert label_after(annotator="owner", kind="blind", round="1", label="non-fee") == "fee"
    assert label_after(annotator="owner", label="non-fee") == "non-fee"
    choose_trainers(project, ["list", "owner"])
    submit(project, Person("owner", is_owner=True), [Undo(id="b" * 32, undo="a" * 32)])
    assert view_labels(project).loc[view, "label"] == "fee"
    assert label_after(annotator="owner", kind="ruling", label="unsure") == "unsure"


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_an_export_imports_again_unchanged_and_twice_changes_nothing(project, practice, fee, tmp_path, suffix):
    record(
        project,
        project.catalog()[:3],
        annotator="=1+1",
        label=["fee", "unsure", "bad-image"],
        note=['=HYPERLINK("x")', "a,b\tc", "-"],
    )
    fee("labels", "export", project.root, "-o", path := tmp_path / f"labels{suffix}")
    assert suffix == ".xlsx" or "'=1+1" in path.read_text()
    other = pipelines.create_project(tmp_path / "other")
    other.add(practice / "MAD_a+0.90", practice / "MAD_a-0.50")
    assert [str(other.import_labels(path)) for _ in range(2)] == [
        "3 new, 0 already there, 0 unmatched.",
        "0 new, 3 already there, 0 unmatched.",
    ]
    columns = ["image_id", "label", "annotator", "note"]
    pd.testing.assert_frame_equal(other.labels()[columns], project.labels()[columns])


def test_the_paper_s_name_lists_import_with_a_dry_run(shared, fee, tmp_path):
    listed = shared / "tables" / "fee_files_090925.txt"
    names = [line.split()[0].rpartition("/")[2] for line in listed.read_text().splitlines() if ".h5" in line]
    (tmp_path / "lib").mkdir()
    for number, name in enumerate(names[:3]):
        write_ipole(tmp_path / "lib" / name, blob(east=number), drop=["header/t", "fluid_header/geom/mks/a"])
    fee("init", root := tmp_path / "project")
    fee("add", root, tmp_path / "lib")
    dry = fee("labels", "import", root, listed, "--annotator", "lead", "--label", "fee", "--dry-run")
    assert "3 new" in dry.err and names[5] in dry.out and pipelines.open_project(root).labels().empty


def test_a_backup_is_taken_daily_and_before_a_migration_and_can_be_restored(project, fee, monkeypatch):
    record(project, project.catalog()[:2], annotator="owner", label="fee")
    for _ in range(2):
        database.back_up_daily(project)
    (daily,) = database.backups(project)
    database.store_path(project).write_bytes(b"damaged" * 1000)
    assert "fee labels restore" in fee("labels", "export", project.root).err
    assert fee("labels", "restore", project.root, daily).status == 0
    assert len(pipelines.open_project(project.root).labels()) == 2

    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, "CREATE TABLE later (x)"])
    assert len(pipelines.open_project(project.root).labels()) == 2
    with closing(sqlite3.connect(next(path for path in database.backups(project) if "format-2" in path.name))) as old:
        assert old.execute("PRAGMA user_version").fetchone() == (2,)
    monkeypatch.undo()
    with pytest.raises(UserError, match="format 3, and this release reads 2"):
        pipelines.open_project(project.root)


def test_an_empty_file_never_becomes_a_new_store_or_a_backup(project):
    database.store_path(project).write_bytes(b"")
    for attempt in (
        lambda: pipelines.open_project(project.root),
        lambda: database.back_up_daily(project),
        project.labels,
    ):
        with pytest.raises(UserError, match="fee labels restore"):
            attempt()
    assert database.store_path(project).stat().st_size == 0 and not database.backups(project)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_restore_revives_no_revoked_link(project, damaged):
    revoked, kept = add_invitation(project, "gone"), add_invitation(project, "staying")
    backup = database.back_up(project)
    revoke(project, "gone")
    if damaged:
        database.store_path(project).write_bytes(b"damaged" * 1000)
    restore(project, backup)
    reopened = pipelines.open_project(project.root)
    assert [identify(reopened, token) for token in (revoked, kept)] == [None, Person("staying")]
    assert invitations(reopened)["revoked"].tolist() == [True, False]
    assert add_invitation(reopened, "gone") != revoked


def test_signing_in_does_not_wait_for_a_locked_store(project):
    known = add_invitation(project, "known")
    identify(project, known)
    new = add_invitation(project, "new")
    with closing(sqlite3.connect(database.store_path(project), isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        began = time.monotonic()
        assert identify(project, known) == Person("known")
        with pytest.raises(UserError, match="Close the program that holds it"):
            identify(project, new)
        assert time.monotonic() - began < database.READING_PATIENCE
    assert identify(project, new) == Person("new")


def test_a_file_system_without_locks_is_not_called_a_full_disk(project):
    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorname = "SQLITE_IOERR_LOCK"
    with pytest.raises(UserError, match=r"cannot lock files.*flock"), database.transaction(project):
        raise error


def test_labels_whose_file_was_rewritten_or_lost_are_counted(fee, tmp_path):
    (tmp_path / "library").mkdir()
    files = [tmp_path / "library" / f"{number}.h5" for number in range(3)]
    for number, path in enumerate(files):
        write_ipole(path, blob(east=number), extra={"header/t": 100.0 * number})
    project = pipelines.create_project(tmp_path / "project")
    project.add(tmp_path / "library")
    record(project, project.catalog().sort_values("path"), annotator="me", label="fee")
    assert lost_labels_warning(project) == ""
    write_ipole(files[0], blob(east=7), extra={"header/t": 0.0})
    files[1].unlink()
    project.rescan()
    assert project.lost_labels()["problem"].tolist() == ["the file was rewritten", "the file is missing"]
    assert "2 labels are left out" in fee("labels", "export", project.root).err
    assert "0.h5" in fee("labels", "lost", project.root).out
