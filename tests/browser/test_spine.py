"""From real files to bands: label, retrain, watch."""

import socket
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

import pandas as pd
import pytest
from playwright.sync_api import expect

import pipelines
from pipelines.demo import FIRST_TIME, MODEL_LABELLED, SAMPLE, opening
from pipelines.jobs.runs import list_runs
from tests.browser.driving import FRAME, Server, bands, fetched_ahead, go, press, saved, shown, spot


def test_label_retrain_and_watch_the_real_movie(serve, visit, weights, tmp_path):
    project = pipelines.create_project(tmp_path / "project", owner="owner")
    project.add(SAMPLE / "mad-movie")
    table, server = project.catalog(), serve(project.root)
    page = visit(f"{server.link}&page=label")
    shown(page)
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    assert page.locator(FRAME).bounding_box()["width"] > 600

    page.get_by_role("button", name="Retrain").click()
    expect(page.get_by_role("alert")).to_contain_text("Label 5 more FEE and 5 more non-FEE")

    given = {}
    for _ in range(60):
        erupting = 1940 < table.loc[shown(page), "time"] < 2230
        given[press(page, "f" if erupting else "n")] = "fee" if erupting else "non-fee"
    saved(page)
    stored = project.labels()
    assert dict(zip(stored["image_id"], stored["label"], strict=True)) == {i[:16]: label for i, label in given.items()}

    movie = visit(f"{server.link}&page=movie")
    series = table[(table["r_high"] == 1) & table["reference"]]
    assert shown(movie) == series.index[0]
    assert bands(movie, least=1)[0] == pytest.approx(1945, abs=20)
    expect(movie.locator(".finding")).to_contain_text("The starter detector")

    page.get_by_role("button", name="Retrain").dblclick()
    expect(page.locator(".retrain .job")).to_be_visible()
    press(page, " ")
    expect(movie.locator(".finding")).to_contain_text("0002-train")
    expect(page.locator(".retrain .job")).to_have_attribute("data-state", "finished")
    movie.reload()
    starts, ends = (bands(movie, name, least=1) for name in ("start", "end"))
    assert len(list_runs(project, "train")) == 1
    assert any(start < 2000 and end > 2150 for start, end in zip(starts, ends, strict=True))
    assert min(starts) > 1890

    movie.mouse.click(*spot(movie, "timeline", 2100))
    expect(movie.locator(FRAME)).not_to_have_attribute("data-item", series.index[0])
    assert series.loc[shown(movie), "time"] == pytest.approx(2100, abs=5)
    assert movie.get_by_test_id("cursor").first.bounding_box()["x"] == pytest.approx(
        spot(movie, "timeline", 2100)[0], abs=6
    )
    press(movie, " ")
    expect(movie.get_by_test_id("clock")).to_contain_text("t = 22")


def test_the_demo_is_full_offline_and_opens_at_an_eruption(serve, visit, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "nothing"))
    server = serve(tmp_path / "demo", command="demo")
    project = pipelines.open_project(tmp_path / "demo")
    table = project.catalog()
    assert table["simulation"].nunique() == 4 and not table["synthetic"].any()
    assert set(project.labels()["annotator"]) == {MODEL_LABELLED, "fluid rule 1"}
    assert project.table("forecast")["accuracy"].notna().all()

    page = visit(f"{server.link}&{urlencode(opening(project))}")
    assert table.loc[shown(page), "time"] == pytest.approx(FIRST_TIME, abs=1)
    expect(page.locator(".screen.fluid canvas[data-item]")).to_have_count(3)
    expect(page.get_by_test_id("cavity").first).to_be_visible()
    assert bands(page, least=1)[0] < FIRST_TIME < bands(page, "end")[0]
    for title, words in (("Review", MODEL_LABELLED), ("Forecast", "eruptions"), ("Fit", "μas")):
        go(page, title)
        expect(page.locator(".finding")).to_contain_text(words)
    go(page, "Label")
    expect(page.get_by_text(f"0 of {table['view'].nunique()}")).to_be_visible()
    assert sum(path.stat().st_size for path in SAMPLE.parent.rglob("*") if path.is_file()) < 59e6


@pytest.mark.acceptance
def test_a_killed_server_loses_no_acknowledged_decision_and_stores_none_twice(project, serve, visit):
    server = serve(project.root)
    page = visit(f"{server.link}&page=label")
    acknowledged = [press(page, "f") for _ in range(12)]
    saved(page)
    fetched_ahead(page, answered=12)
    in_flight = [press(page, "n") for _ in range(3)]
    server.kill()
    after = [press(page, "u") for _ in range(4)]
    expect(page.locator(".saved")).to_contain_text("not stored yet")
    assert {item[:16] for item in acknowledged} <= set(project.labels()["image_id"])

    serve(project.root, port=server.port)
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    shown(page)
    saved(page)
    stored = project.labels(history=True)
    assert stored["image_id"].tolist() == [item[:16] for item in acknowledged + in_flight + after]
    assert stored["label"].tolist() == ["fee"] * 12 + ["non-fee"] * 3 + ["unsure"] * 4
    assert shown(page) not in acknowledged + in_flight + after


def status_of(address):
    try:
        with urllib.request.urlopen(address) as reply:
            return reply.status
    except urllib.error.HTTPError as error:
        return error.code


def test_nothing_is_served_without_the_token_and_a_second_server_is_refused(project, serve, fee):
    server, item = serve(project.root), project.catalog().index[0]
    for path in (
        "?",
        f"api/frames?ids={item}&",
        "api/queue?",
        "api/jobs?",
        f"api/thumbnail?id={item}&",
        "autoload.js?",
    ):
        assert status_of(server.root + path) == status_of(f"{server.root}{path}token={server.token[:-1]}x") == 403
    assert status_of(f"{server.root}api/frames?ids={item}&token={server.token}") == 200
    assert "already running" in fee("serve", project.root, "--no-browser").err


def test_a_socket_without_a_signed_session_gets_nothing(project, browser):
    page = browser.new_page()
    server = Server(project.root)  # Bokeh logs the refusal with a traceback.
    page.goto(server.root)
    script = """(port) => new Promise((resolve) => {
        const claim = btoa(JSON.stringify({session_id: "a".repeat(44), session_expiry: 9e9})).replaceAll("=", "")
        const socket = new WebSocket(`ws://127.0.0.1:${port}/ws`, ["bokeh", claim])
        socket.onmessage = () => resolve("answered"); socket.onclose = () => resolve("closed") })"""
    with server:
        assert page.evaluate(script, server.port) == "closed"
    page.close()


def test_over_ssh_the_tunnel_is_printed(project, serve, tmp_path, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "192.0.2.1 1 192.0.2.2 22")
    port = serve(project.root).port
    assert f"ssh -N -L {port}:127.0.0.1:{port}" in (tmp_path / "server.log").read_text()


def test_the_commands_do_the_same_without_a_browser(fee, weights, tmp_path):
    root = tmp_path / "project"
    assert fee("init", root).status == fee("add", root, SAMPLE / "mad-movie").status == 0
    assert "more FEE" in fee("train", root, "--recipe", "quick").err
    assert (
        fee("labels", "import", root, SAMPLE / "mad-movie" / "model_labels.csv", "--annotator", MODEL_LABELLED).status
        == 0
    )
    assert "no test of generalisation" in fee("train", root, "--recipe", "quick").err
    assert "Scored 0 images" in fee("score", root).err
    fee("export", root, "scores", "-o", tmp_path / "scores.csv")
    scores = pd.read_csv(tmp_path / "scores.csv")
    members = scores.filter(like="member_")
    assert members.shape == (223, 5) and scores["probability"].to_numpy() == pytest.approx(members.mean(axis=1))
    assert (scores["consensus"] == (members > 0.5).all(axis=1)).all()
    assert (scores["majority"] == ((members > 0.5).sum(axis=1) >= 3)).all()
    assert len(fee("labels", "export", root).out.splitlines()) == 96


def test_app_py_serves_a_project_and_panel_serve_only_says_how(project, visit):
    app = Path(__file__).parents[2] / "app.py"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    commands = (
        [app, project.root, "--port", "0", "--no-browser"],
        ["-m", "panel", "serve", app, "--port", port, "--address", "127.0.0.1"],
    )
    ours, stock = (
        subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        for command in commands
    )
    try:
        link = next(line for line in ours.stdout if line.startswith("http")).strip()
        assert shown(visit(f"{link}&page=label")) in project.catalog().index
        next(line for line in stock.stdout if "app running" in line)
        expect(visit(f"http://127.0.0.1:{port}/app").get_by_text("cannot protect a project")).to_be_visible()
    finally:
        for process in (ours, stock):
            process.kill()
            process.communicate()
