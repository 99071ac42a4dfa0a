"""What every page gets from the shell and from dom.js."""

from playwright.sync_api import expect

import pipelines

CONTROLS = """async () => {
    const { dialog, h } = await import("./app/components/dom.js")
    const counter = (selector, name) => {
        const button = h(selector, { ariaLabel: name, onclick: () => button.append("|") })
        return button
    }
    const field = h("input", { ariaLabel: "Note", onkeydown: (event) => event.key === "Enter" && field.blur() })
    const open = () => dialog(field, counter("button", "Once"), counter("button.repeats", "Each"))
    document.querySelector("main").prepend(h("button", { onclick: open }, "Open")) }"""


def test_double_clicks_keys_and_a_typo_in_the_settings(tmp_path, serve, visit):
    project = pipelines.create_project(tmp_path / "project")
    page = visit(f"{serve(project.root).link}&page=label")
    page.evaluate(CONTROLS)
    page.get_by_role("button", name="Open", exact=True).dblclick()
    expect(page.get_by_role("dialog")).to_have_count(1)
    for name, marks in {"Once": "|", "Each": "||"}.items():
        page.get_by_role("button", name=name).dblclick()
        expect(page.get_by_role("button", name=name)).to_have_text(marks)

    note = page.get_by_role("dialog").get_by_label("Note")
    note.press_sequentially("a cavity")
    expect(note).to_have_value("a cavity")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Once")).to_be_focused()
    note.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)

    settings = project.root / "project.toml"
    good = settings.read_text()
    settings.write_text(f"{good}\nworkers = two\n")
    complaint = page.get_by_role("alert").filter(has_text="project.toml is not valid TOML")
    expect(complaint.first).to_be_visible()
    page.get_by_role("button", name="Open", exact=True).click()
    complaint.first.hover()  # This fails if the dialog lies above it.
    settings.write_text(good)
    expect(complaint).to_have_count(0)


def test_a_setting_that_is_changed_while_the_page_loads_reaches_the_address(tmp_path, serve, visit):
    project = pipelines.create_project(tmp_path / "project")
    held = []
    link = f"{serve(project.root).link}&page=forecast"
    page = visit(link, lambda new: new.route("**/bridge.js", lambda route: held.append(route)))
    page.get_by_label("Source").select_option("Sgr A*")
    expect(page.get_by_text("Coverage of Sgr A*")).to_be_visible()
    held[0].continue_()
    page.wait_for_url("**/?page=forecast&source=sgra")
