import resource
import signal
import time

import pytest
from playwright.sync_api import expect

import pipelines
from pipelines.labels.decisions import record
from pipelines.labels.guideline import revise
from pipelines.labels.people import revoke
from pipelines.labels.queues import get_queue
from pipelines.labels.resolution import view_labels
from pipelines.review.inviting import invite
from tests.browser.driving import FRAME, fetched_ahead, go, press, saved, shown
from tests.browser.proxy import Proxy

KEYS = {"f": "fee", "n": "non-fee", "u": "unsure", "x": "bad-image"}
PIXELS = "(canvas) => canvas.toDataURL()"


def answers_of(project, **where):
    stored = project.labels(history=True)
    for name, value in where.items():
        stored = stored[stored[name] == value]
    return list(zip(stored["image_id"], stored["label"], strict=True))


def write_note(page, text):
    page.keyboard.press("c")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def open_grid(page):
    page.keyboard.press("g")
    cells = page.locator("dialog .painted")
    expect(cells).to_have_count(24)
    return cells


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def close_dialog(page):
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)


def test_each_key_undo_across_a_reload_and_key_repeat(project, serve, visit):
    page = visit(f"{serve(project.root).link}&page=label")
    given = [(press(page, key)[:16], label) for key, label in KEYS.items()]
    later = press(page, " ")
    held = shown(page)
    for _ in range(5):
        page.keyboard.down("f")
    page.keyboard.up("f")
    expect(page.get_by_test_id("recent").locator("figure")).to_have_count(6)
    saved(page)
    assert answers_of(project) == [*given, (later[:16], "later"), (held[:16], "fee")]

    page.reload()
    press(page, "z")
    assert shown(page) == held
    press(page, "z")
    assert shown(page) == later
    write_note(page, "<b>n</b> f")
    press(page, "n")
    saved(page)
    assert answers_of(project) == [*given, (later[:16], "non-fee")]
    assert project.labels()["note"].iloc[-1] == "<b>n</b> f"
    expect(page.get_by_text("5 of 450")).to_be_visible()

    # A note returns with its image: after an undo, a reload, Later and a correction in the grid.
    note = page.get_by_label("Note")
    expect(note).to_have_value("")
    press(page, "z")
    expect(note).to_have_value("<b>n</b> f")
    saved(page)
    page.reload()
    assert shown(page) == later
    expect(note).to_have_value("<b>n</b> f")
    press(page, " ")
    write_note(page, "only typed")
    page.get_by_test_id("recent").locator("figure.later:first-child").click()
    expect(page.locator(FRAME)).to_have_attribute("data-item", later)  # Keys do nothing until it is painted.
    expect(note).to_have_value("<b>n</b> f")
    press(page, "f")
    expect(note).to_have_value("only typed")
    page.keyboard.press("g")
    page.get_by_label("Which images").select_option("recent")
    page.locator(f'dialog .painted[data-id="{later}"]').click()
    click(page, "Save")
    saved(page)
    last = project.labels().iloc[-1]
    assert last[["image_id", "label", "note", "labels_visible"]].tolist() == [later[:16], "non-fee", "<b>n</b> f", True]

    page.get_by_role("button", name="Unsure").dblclick(delay=100)
    expect(page.get_by_text("6 of 450")).to_be_visible()
    saved(page)
    assert project.labels()["note"].tolist()[5:] == ["only typed"]


def test_aids_go_back_at_the_next_image_and_asking_for_a_score_is_recorded(trained, serve, visit):
    page = visit(f"{serve(trained.root).link}&page=label")
    shown(page)
    usual = page.locator(FRAME).evaluate(PIXELS)
    assert "P(FEE)" not in page.locator(".labeller").inner_text()
    for change in (
        lambda: page.get_by_label("Stretch").select_option("1"),
        page.get_by_role("button", name="20 μas blur").click,
    ):
        before = page.locator(FRAME).evaluate(PIXELS)
        change()
        page.wait_for_function(
            "([canvas, old]) => canvas.toDataURL() !== old", arg=[page.locator(FRAME).element_handle(), before]
        )
    page.get_by_role("button", name="EVPA").click()
    page.keyboard.press("r")
    expect(page.locator(".gallery.small .painted").first).to_be_visible()
    page.keyboard.press("s")
    expect(page.get_by_text("P(FEE) =")).to_be_in_viewport()
    press(page, "f")
    press(page, "n")
    saved(page)
    assert trained.labels().query("annotator == 'owner'")["score_visible"].tolist() == [True, False]
    press(page, "z")
    press(page, "z")
    assert page.locator(FRAME).evaluate(PIXELS) == usual
    page.reload()  # She has still seen the score.
    press(page, "n")
    saved(page)
    assert trained.labels().query("annotator == 'owner'")["score_visible"].tolist() == [True]
    page.get_by_role("button", name="Where the CNN looks").click()
    expect(page.locator(".stage .overlay")).to_be_visible()


def test_the_guideline_is_versioned_and_the_grid_saves_a_screenful(project, serve, visit):
    page = visit(f"{serve(project.root).link}&page=label")
    primer = page.locator(".primer")
    expect(primer.get_by_role("img")).to_have_count(4)
    expect(primer).to_contain_text("a distinct dark cavity")
    press(page, "f")
    primer.locator("summary").click()
    page.keyboard.press("?")
    editor, text = page.get_by_role("textbox", name="Guideline"), "Only cavities over 3 M. f n"
    editor.press("ControlOrMeta+a")
    editor.press_sequentially(text)
    click(page, "Pin this image as FEE")
    expect(page.locator("dialog .painted")).to_have_count(1)
    expect(editor).to_have_value(text)
    close_dialog(page)
    page.keyboard.press("?")
    expect(editor).to_have_value(text)
    click(page, "Save as a new version")
    expect(page.get_by_role("heading", name="Guideline version 2")).to_be_visible()
    assert project.guideline().text == text
    close_dialog(page)
    revise(project, text="A version that this page has not shown.")

    cells = open_grid(page)
    chosen = cells.nth(3).get_attribute("data-id")
    cells.nth(2).focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    close_dialog(page)
    open_grid(page)
    page.mouse.click(2, 2)
    expect(page.locator("dialog")).to_have_count(0)
    open_grid(page)
    expect(page.locator("dialog .thumbnail.fee")).to_have_attribute("data-id", chosen)
    click(page, "The rest are non-FEE")
    click(page, "Save")
    expect(page.get_by_text("25 of 450")).to_be_visible()
    saved(page)
    stored = project.labels()
    assert stored["guideline"].tolist() == [0] + [2] * 24
    assert stored[1:].query("label == 'fee'")["image_id"].tolist() == [chosen[:16]]

    page.reload()
    expect(page.get_by_text("The guideline has changed")).to_be_visible()
    press(page, "z")
    expect(page.get_by_text("1 of 450", exact=True)).to_be_visible()
    saved(page)
    assert len(project.labels()) == 1


def test_the_grid_saves_only_the_viewer_s_marks_and_records_what_she_saw(project, serve, visit):
    record(project, project.catalog().query("shown"), annotator="lead", kind="imported", label="fee")
    page = visit(f"{serve(project.root).link}&page=label")
    shown(page)
    cells = open_grid(page)
    expect(page.locator("dialog .thumbnail.fee")).to_have_count(0)
    first = cells.first.get_attribute("data-id")
    cells.first.click()
    click(page, "Save")
    expect(page.locator("dialog")).to_have_count(0)
    cells = open_grid(page)
    click(page, "Show labels")
    expect(cells.first).to_contain_text("no mark (now FEE)")
    cells.first.dblclick()
    click(page, "Save")
    saved(page)
    hers = project.labels().query("annotator == 'owner'")
    assert hers[["label", "labels_visible"]].to_numpy().tolist() == [["fee", False], ["non-fee", True]]

    # An image that is reopened shows what has been said of it, and a new one does not.
    current = page.get_by_test_id("current")
    expect(current).to_be_empty()
    record(project, project.catalog().loc[[first]], annotator="owner", kind="ruling", label="unsure")
    page.get_by_test_id("recent").locator("figure").last.click()
    expect(current.locator("dt, dd")).to_have_text(["Your answer", "FEE", "Ruling", "Unsure"])
    press(page, "n")
    expect(page.get_by_text("The new answer is your ruling")).to_be_visible()
    expect(current).to_be_empty()

    # A queue from a gallery is made once, and knows which of its images' labels were on screen.
    go(page, "Library")
    cards = page.get_by_test_id("gallery").locator(".thumbnail")
    expect(cards.first).to_be_visible()
    seen = project.catalog().loc[[card.get_attribute("data-id") for card in cards.all()], "view"]
    page.get_by_role("button", name="Label these").dblclick()
    expect(page.get_by_text("0 of 450", exact=True)).to_be_visible()
    (queue,) = project.table("queues")["queue"]
    flagged = get_queue(project, queue).entries.query("labels_visible")["item"]
    assert set(project.catalog().loc[flagged, "view"]) == set(seen)

    # A new queue has the size asked for, stays chosen after a visit to another page, and can be deleted.
    page.get_by_label("Size").press("ControlOrMeta+a")
    page.keyboard.type("7")
    record(project, project.catalog().query("shown")[-9:], annotator="owner", label="later")
    page.get_by_label("New queue").select_option("later")
    expect(page.get_by_text("0 of 7", exact=True)).to_be_visible()
    go(page, "Library")
    expect(cards.first).to_be_visible()
    go(page, "Label")
    expect(page.get_by_text("0 of 7", exact=True)).to_be_visible()
    click(page, "Delete this queue")
    click(page, "Delete")
    expect(page.get_by_label("Queue", exact=True)).to_have_value("unlabelled")
    assert project.table("queues")["queue"].tolist() == [queue]


def test_a_blind_round_is_labelled_by_touch_on_a_tablet(project, serve, browser):
    link = f"{serve(project.root).root}?token={invite(project, 'student', blind=True, sample=3)}"
    with browser.new_context(viewport={"width": 768, "height": 1024}, has_touch=True, is_mobile=True) as tablet:
        page = tablet.new_page()
        page.goto(link)
        shown(page)
        for width, height, answer in ((768, 1024, "FEE"), (1024, 768, "Undo"), (1024, 768, "non-FEE")):
            page.set_viewport_size({"width": width, "height": height})
            before, button = shown(page), page.get_by_role("button", name=answer, exact=True)
            for part in (page.locator(FRAME), button):
                expect(part).to_be_in_viewport(ratio=1)
            assert button.bounding_box()["height"] >= 44
            button.tap()
            expect(page.locator(FRAME)).not_to_have_attribute("data-item", before)
        saved(page)
    assert project.labels()["label"].tolist() == ["non-fee"]


def test_a_blind_browser_is_sent_nothing_that_tells(trained, serve, visit):
    server, token, table = serve(trained.root), invite(trained, "student", blind=True, sample=12), trained.catalog()
    with Proxy(server.port) as proxy:
        address = proxy.link(server).replace(server.token, token)
        page = visit(f"{address}&page=movie")
        tickets = [press(page, "fn"[n % 2]) for n in range(11)]
        page.keyboard.press("?")
        expect(page.get_by_role("heading", name="Guideline version 0")).to_be_visible()
        for path in (
            "jobs",
            f"help/score?ids={tickets[0]}",
            f"help/outline?ids={tickets[0]}",
            f"help/outlines?ids={tickets[0]}",
            f"help/about?ids={tickets[0]}",
            f"thumbnail?id={tickets[0]}",
            f"frames?ids={table.index[0]}",
        ):
            reply = page.request.get(f"http://127.0.0.1:{proxy.port}/api/{path}", headers={"X-Fee-Token": token})
            assert reply.status in (400, 403)
        page.evaluate("window.dispatchEvent(new CustomEvent('fee-go', {detail: {page: 'library'}}))")
        page.reload()
        shown(page)
        saved(page)
        traffic = bytes(proxy.received)
    assert tickets[0].encode() in traffic  # The recording can be read.
    telling = [
        *table["image_id"],
        "MAD_",
        "SANE",
        "synthetic truth",
        "0002-train",
        str(trained.root),
        "practice",
        '"peak":',
        "228 GHz",
    ]
    assert not [word for word in telling if word.encode() in traffic]
    assert page.get_by_role("link").all_inner_texts() == ["Label"]
    stored = trained.labels().query("annotator == 'student'")
    assert len(stored) == 11 and stored["blind"].all() and not stored["score_visible"].any()
    assert "student" not in set(view_labels(trained)["annotator"])


def test_only_the_owner_starts_jobs_and_a_revoked_link_ends(trained, serve, visit):
    server, token = serve(trained.root), invite(trained, "colleague")
    page = visit(f"{server.root}?token={token}&page=label")
    press(page, "f")
    saved(page)
    assert len(answers_of(trained, annotator="colleague")) == 1
    assert page.request.post(f"{server.root}api/jobs", data={}, headers={"X-Fee-Token": token}).status == 403
    go(page, "Train")
    expect(page.get_by_role("button", name="Train", exact=True)).to_be_disabled()
    go(page, "Calibration")
    expect(page.get_by_role("button", name="Train", exact=True)).to_have_count(0)
    expect(page.get_by_role("combobox").first).to_be_visible()
    expect(page.get_by_text("Run a campaign")).to_be_hidden()
    revoke(trained, "colleague")
    expect(page.get_by_text("This link has been revoked")).to_be_visible()
    assert page.reload().status == 403


def test_a_full_disk_is_reported_and_never_shown_as_saved(project, serve, visit):
    """A limit on file size makes the server's writes fail as on a full disk."""
    server = serve(project.root, preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN))
    page = visit(f"{server.link}&page=label")
    first = press(page, "f")
    saved(page)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (600, resource.RLIM_INFINITY))
    second = press(page, "n")
    expect(page.locator('.saved[data-state="failed"]')).to_contain_text("disk")
    assert answers_of(project) == [(first[:16], "fee")]
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    saved(page)
    assert answers_of(project) == [(first[:16], "fee"), (second[:16], "non-fee")]


def test_the_app_works_behind_a_path_prefix(trained, serve, visit):
    server = serve(trained.root)
    with Proxy(server.port, prefix="/user/someone/proxy/5006") as proxy:
        failed = []
        page = visit(
            f"{proxy.link(server)}&page=label",
            lambda page: page.on("response", lambda reply: reply.status >= 400 and failed.append(reply.url)),
        )
        press(page, "f")
        saved(page)
        go(page, "Movie")
        expect(page.locator(".player")).to_be_visible()
        press(page, "ArrowRight")
        assert not failed


def label_through_a_bad_link(project, server, visit, count, pace):
    with Proxy(server.port, delay=0.2) as proxy:
        page, given = visit(f"{proxy.link(server)}&page=label"), []
        shown(page)
        page.evaluate("performance.setResourceTimingBufferSize(10000)")  # `fetched_ahead` reads this list of requests.
        began = time.monotonic()
        for number in range(count):
            time.sleep(max(0, began + number * pace - time.monotonic()))
            if number == count // 2:
                fetched_ahead(page, answered=number)
                proxy.drop()
            proxy.down &= number < count // 2 + 6
            given.append((press(page, "fnn"[number % 3])[:16], KEYS["fnn"[number % 3]]))
        saved(page)
        assert time.monotonic() - began < count * pace + 20
    assert answers_of(project) == given


def test_a_dropped_slow_link_loses_nothing(project, serve, visit):
    label_through_a_bad_link(project, serve(project.root), visit, 40, 0.15)


@pytest.mark.acceptance
def test_500_labels_at_two_a_second_on_a_dropped_slow_link(tmp_path, fee, serve, visit):
    fee("simulate", tmp_path / "library", "--snapshots", 0, "--frames", 520, "--stokes-i", "--pixels", 320)
    project = pipelines.create_project(tmp_path / "project")
    project.add(tmp_path / "library")
    label_through_a_bad_link(project, serve(project.root), visit, 500, 0.5)


@pytest.mark.acceptance
def test_ten_annotators_at_once(project, serve, visit):
    server = serve(project.root)
    pages = {
        f"person {n}": visit(f"{server.root}?token={invite(project, f'person {n}')}&page=label") for n in range(10)
    }
    given = {name: [] for name in pages}
    for _ in range(20):
        seen = {name: shown(page) for name, page in pages.items()}
        for number, page in enumerate(pages.values()):
            page.keyboard.press("fn"[number % 2])
        for number, (name, page) in enumerate(pages.items()):
            expect(page.locator(FRAME)).not_to_have_attribute("data-item", seen[name])
            given[name].append((seen[name][:16], KEYS["fn"[number % 2]]))
    for name, page in pages.items():
        saved(page)
        assert answers_of(project, annotator=name) == given[name]
