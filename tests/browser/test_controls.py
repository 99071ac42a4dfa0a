"""The shared controls, and the links that lead to them."""

import re
from pathlib import Path

from playwright.sync_api import expect

from pipelines.indexing_job import IndexSpec
from pipelines.jobs.launch import prepare
from pipelines.jobs.runs import list_runs
from pipelines.labels.people import add_invitation, revoke
from pipelines.review.inviting import invite
from tests.browser.driving import shown
from tests.browser.proxy import Proxy

CONTROLS = ["-m", "tests.browser.controls_page"]
MODULES = "[...new Set([...Bokeh.documents[0].all_models].map((model) => model.class_name).filter(Boolean))]"


def press_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_chips_paths_tables_and_runs(project, serve, visit, tmp_path):
    prepare(project, IndexSpec())
    page = visit(f"{serve(project.root, program=CONTROLS).link}&page=review")
    chosen = page.get_by_text("Chosen:")
    expect(chosen).to_be_visible()
    assert page.evaluate(MODULES) == ["Component"]  # Each further one would hold up the widgets around it.

    search = page.get_by_role("combobox", name="Fruit")
    search.press_sequentially("pea")
    expect(page.get_by_role("option")).to_have_text(["Pear", "Peach"])
    search.press("ArrowDown")
    search.press("Enter")
    search.click()
    page.get_by_role("option", name="Apple").click()
    page.get_by_text("Only ripe ones").click()
    expect(chosen).to_have_text("Chosen: [['h', 'a'], '', True]")
    press_button(page, "Clear Fruit")
    expect(chosen).to_contain_text("[[], ")

    weight = page.get_by_role("textbox", name="Weight")
    for wrong, need in {"2,5": "a number such as 2.5", "11": "at most 10"}.items():
        weight.select_text()
        page.keyboard.type(f"{wrong}\n")
        expect(page.get_by_text(f"Give {need}.")).to_be_visible()
        press_button(page, "Weigh")
        page.get_by_text(f"“Weight” must be {need}, not “{wrong}”.").click()
    weight.select_text()
    page.keyboard.type("2.5")
    page.keyboard.press("ArrowUp")
    page.wait_for_url(re.compile("weight=3.5"))
    press_button(page, "Weigh")
    expect(page.get_by_text("It weighs")).to_have_text("It weighs 3.5.")

    sheet = tmp_path / "sheet.csv"
    field = page.get_by_role("textbox", name="Sheet")
    for content in ("wrong", "corrected"):
        before = field.input_value()
        sheet.write_text(content)
        with page.expect_file_chooser() as choosing:
            press_button(page, "Upload…")
        choosing.value.set_files(sheet)
        expect(field).to_have_value(re.compile(f"^(?!{re.escape(before)}$).+"))
        assert Path(field.input_value()).read_text() == content
    press_button(page, "Browse…")
    expect(page.get_by_role("button", name="sheet.csv")).to_be_visible()
    press_button(page, "Uploaded files")
    deleters = page.get_by_role("button", name="Delete sheet.csv")
    expect(deleters).to_have_count(2)
    deleters.last.click()
    press_button(page, "Delete")
    expect(deleters).to_have_count(1)
    assert [path.read_text() for path in project.root.glob("uploads/*/*")] == ["corrected"]
    page.get_by_role("textbox", name="Folder").select_text()
    page.keyboard.type(f"{tmp_path}\n")
    press_button(page, "project/")
    expect(page.get_by_role("button", name="labels.sqlite")).to_be_visible()
    press_button(page, "Use this folder")
    expect(chosen).to_contain_text(f"'{project.root}'")

    header = page.get_by_role("columnheader")
    for order in ("ascending", "descending"):
        header.click()
        expect(header).to_have_attribute("aria-sort", order)
    press_button(page, "Last page")
    cell = page.get_by_role("cell", name="3", exact=True)
    cell.click()
    expect(header).to_be_in_viewport()
    drawer = page.get_by_text("Opened row 3")
    expect(drawer).to_be_visible()
    assert cell.bounding_box()["x"] + cell.bounding_box()["width"] < drawer.bounding_box()["x"]
    page.keyboard.press("Escape")
    expect(drawer).to_have_count(0)

    first, *others = list_runs(project)
    press_button(page, "Rename…")
    page.get_by_role("dialog").get_by_role("textbox").press_sequentially("<b>Mine\n")
    page.get_by_text("The run has changed.").click()
    press_button(page, "Delete…")
    expect(page.get_by_role("dialog")).to_contain_text(f"Delete run {first.id} “<b>Mine”")
    press_button(page, "Delete")
    expect(page.get_by_text("The run has changed.")).to_be_visible()
    assert list_runs(project) == others


def test_an_address_holds_no_token_and_opens_as_its_reader(project, serve, visit):
    server = serve(project.root, program=CONTROLS)
    with Proxy(server.port, prefix="/user/me/proxy") as proxy:
        home = proxy.link(server).partition("?")[0]
        owner = visit(f"{proxy.link(server)}&page=review")
        owner.get_by_text("Only ripe ones").click()
        owner.wait_for_url(f"{home}?page=review&ripe=true")
        address = owner.url

        blind = owner.context.new_page()
        blind.goto(f"{home}?token={invite(project, 'owner', blind=True, sample=5)}")
        shown(blind)
        blind.reload()
        shown(blind)
        expect(blind.get_by_role("link")).to_have_text(["Label"])
        for tab in (owner, owner.context.new_page()):
            tab.goto(address)
            expect(tab.get_by_role("button", name="Browse…")).to_be_visible()

        reader = visit(address)
        expect(reader.get_by_text("no valid token")).to_be_visible()
        reader.get_by_label("Your own link").press_sequentially(f"{home}?token={add_invitation(project, 'reader')}\n")
        for _ in range(2):
            expect(reader.get_by_role("checkbox")).to_be_checked()
            expect(reader.locator(".who")).to_contain_text("reader")
            expect(reader.get_by_role("button", name="Browse…")).to_have_count(0)
            assert reader.url == address
            reader = reader.context.new_page()
            reader.goto(address)
        revoke(project, "reader")
        reader.goto(address)
        expect(reader.get_by_text("no valid token")).to_be_visible()
