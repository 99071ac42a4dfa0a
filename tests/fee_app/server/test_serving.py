import json
import os
import sqlite3
import stat
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pipelines
from fee_app.server.jobs import LISTED, listed_jobs
from pipelines.indexing_job import IndexSpec
from pipelines.jobs.launch import prepare
from pipelines.jobs.runs import Status
from pipelines.labels.people import add_invitation
from tests.browser.driving import Server
from tests.waiting import until


def ask(server, path, token, body=None):
    """Gives the status and the text of the reply."""
    data = body and json.dumps(body).encode()
    try:
        reply = urllib.request.urlopen(urllib.request.Request(server.root + path, data, {"X-Fee-Token": token}))
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        return reply.status, reply.read().decode(errors="replace")


def decision(number, item):
    return {"operations": [{"id": f"{number:032x}", "ticket": item, "label": "fee"}]}


def test_a_locked_store_and_a_typo_in_the_settings_stop_only_what_they_must(project):
    guest = add_invitation(project, "guest")
    item = project.catalog().index[0]
    with Server(project.root) as server, ThreadPoolExecutor(12) as pool:
        assert ask(server, "api/decisions", guest, decision(0, item))[0] == 200
        with closing(sqlite3.connect(project.root / "labels.sqlite", isolation_level=None, timeout=60)) as other:
            other.execute("BEGIN EXCLUSIVE")
            writes = [pool.submit(ask, server, "api/decisions", guest, decision(n, item)) for n in range(1, 7)]
            for _ in range(6):
                pool.submit(ask, server, "api/queue", guest)
            for path in ("api/alive", "api/jobs", f"api/frames?ids={item}", "?page=label&token=" + guest):
                assert ask(server, path, guest)[0] == 200
            assert not any(write.done() and write.result()[0] == 200 for write in writes)
            assert not all(write.done() for write in writes)
        assert [write.result()[0] for write in writes].count(200) >= 5

        settings = project.root / "project.toml"
        good = settings.read_text()
        settings.write_text(f"owner = oops\n{good}")
        for path in ("", "api/jobs"):
            status, text = ask(server, path, server.token)
            assert status == 503 and "project.toml is not valid TOML" in text and "line 1" in text
        assert ask(server, "api/decisions", guest, decision(7, item))[0] == 503  # The browser then keeps it.
        assert ask(server, "", "0" * 52)[0] == 403
        settings.write_text(good)
        assert ask(server, "api/jobs", server.token)[0] == 200


def test_the_browser_gets_the_token_from_a_private_file(tmp_path):
    project = pipelines.create_project(tmp_path / "project")
    told = tmp_path / "arguments"
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$@" > "{told}.new" && mv "{told}.new" "{told}"\n')
    browser.chmod(0o700)
    environment = os.environ | {"BROWSER": str(browser)}
    environment.pop("SSH_CONNECTION", None)
    with Server(project.root, browser=True, env=environment) as server:
        until(told.exists)
    assert server.token not in told.read_text()
    page = Path(urlsplit(told.read_text().strip()).path)
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert f'content="0; url={server.link}"' in page.read_text()


def test_only_the_owner_browses_and_uploads(tmp_path):
    project = pipelines.create_project(tmp_path / "project")
    guest = add_invitation(project, "guest")
    with Server(project.root) as server:
        assert ask(server, f"api/folders?path={tmp_path}", guest)[0] == 403
        assert ask(server, "api/uploads?name=a.csv", guest, "rows")[0] == 403
        assert ask(server, "api/uploaded", guest)[0] == 403
        assert not (project.root / "uploads").exists()

        listing = json.loads(ask(server, f"api/folders?path={tmp_path}/absent/too", server.token)[1])
        assert listing["entries"] == [{"name": "project", "path": str(project.root), "size": None}]
        assert ask(server, "api/uploads?name=..", server.token, "rows")[0] == 400
        kept = Path(json.loads(ask(server, "api/uploads?name=../../a.csv", server.token, "x" * 10**7)[1])["path"])
        assert [path for path in project.root.glob("uploads/**/*") if path.is_file()] == [kept]
        assert kept.name == "a.csv" and kept.stat().st_size == 10**7 + 2


def test_a_running_job_stays_listed_behind_any_number_of_newer_ones(tmp_path):
    project = pipelines.create_project(tmp_path)
    runs = [prepare(project, IndexSpec()) for _ in range(LISTED + 3)]
    runs[0].report(Status(state="running", host="another-node"))
    assert [job["id"] for job in listed_jobs(project)] == [run.id for run in [runs[0], *runs[3:]]][::-1]
