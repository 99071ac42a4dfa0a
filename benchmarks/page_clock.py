"""Time pages, tabs and filters inside the browser, from the click until every plot is drawn."""

import numpy as np

from benchmarks.keys import PAINTED
from benchmarks.report import table
from fee_app.pages import PAGES
from tests.browser.driving import FRAME

# What shows that a page has its main content.
CONTENT = dict.fromkeys(PAGES.values(), ".finding h1") | {
    "Label": f".labeller {FRAME}[data-item]",
    "Movie": f".player {FRAME}[data-item]",
}
MENUS_A_PAGE = 3
MENUS = ":is(.frame-side, .panel-card) select:enabled:has(option + option)"

# It gives a button that leads to an address, as those of the Overview and of an image's close-up do.
BUTTON_TO = """(search) => {
    const button = document.body.appendChild(document.createElement("button"))
    button.hidden = true
    button.dataset.go = JSON.stringify(Object.fromEntries(new URLSearchParams(search)))
    return button
}"""

COUNT_MESSAGES = """
window.messages = 0
window.WebSocket = class extends WebSocket {
    constructor(...given) {
        super(...given)
        this.addEventListener("message", () => window.messages++)
    }
}"""

# Playwright's own search through shadow roots takes a third of the browser's time, so the page times itself. It is
# whole at the first painted frame after the server's last message in which nothing is waiting, faded or half drawn.
UNTIL_WHOLE = """(control, [choice, title, content]) => new Promise((resolve, reject) => {
    PAINTED
    const QUIET = 500
    const isDrawn = (view) => !view.el.classList?.contains("fee-stale") && (!view.frame || view.has_finished())
    const partsOf = (view) => (view.frame ? [] : [...view.children()])
    const shownViews = (view) => (view.el?.isConnected ? [view, ...partsOf(view).flatMap(shownViews)] : [])
    function isWhole() {
        const views = Bokeh.index.roots.flatMap(shownViews)
        const find = (selector) => views.flatMap((view) => [...(view.shadow_el?.querySelectorAll(selector) ?? [])])
        const isOpen = document.querySelector("nav [aria-current]").textContent === title
        const isWorking = document.querySelector("main").ariaBusy !== "false"
        return isOpen && !isWorking && views.every(isDrawn) && find(content).length > 0
    }
    const began = performance.now()
    const before = window.messages
    let seen = before
    let whole = null
    function look() {
        const now = performance.now()
        if (seen !== window.messages) whole = null
        whole = window.messages > before && isWhole() ? (whole ?? now) : null
        seen = window.messages
        if (whole && now - whole > QUIET) resolve((whole - began) / 1000)
        else if (now - began > 30000) reject(new Error(`The page never became whole with ${content}.`))
        else requestAnimationFrame(() => painted(look))
    }
    if (choice === null) {
        control.click()
    } else {
        control.selectedIndex = choice
        control.dispatchEvent(new Event("change"))
    }
    requestAnimationFrame(() => painted(look)) })""".replace("PAINTED", PAINTED)


def timed_page(browser, link):
    """Returns a window in which the link is open on the Label page."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.add_init_script(COUNT_MESSAGES)
    page.goto(f"{link}&page=label")
    page.locator(".labeller").wait_for()
    page.wait_for_timeout(5000)
    return page


def seconds_after(control, title, choice=None, *, content=CONTENT):
    """Click a control of a page, or make a choice in its menu. Returns the seconds until the page is whole."""
    return control.evaluate(UNTIL_WHOLE, [choice, title, content[title]])


def open_page(page, title, *, content=CONTENT):
    return seconds_after(page.get_by_role("link", name=title, exact=True).element_handle(), title, content=content)


def follow_link(page, title, search):
    """Open a page with the settings of an address. Returns the seconds until it is whole."""
    return seconds_after(page.evaluate_handle(BUTTON_TO, search), title)


def page_times(page, titles=tuple(CONTENT), repeats=3):
    """Returns a row for each page: the first visit, and the median return to it."""
    first = {title: open_page(page, title) for title in titles}
    returns = {title: [] for title in titles}
    for _ in range(repeats):
        for title in titles:
            returns[title].append(open_page(page, title))
    return [(title, first[title], np.median(returns[title])) for title in titles]


def link_times(page, title, repeats=3):
    """Returns the median seconds of two links to the open page, whose first menu they change.

    One comes from another page with other settings. The other is the page's own, which brings its defaults back.
    """
    for menu in page.locator(MENUS).element_handles()[:1]:
        seconds_after(menu, title, other_choice(menu))
    search = page.evaluate("location.search")
    with_settings = []
    own = []
    for _ in range(repeats):
        own.append(open_page(page, title))
        open_page(page, "Review" if title == "Overview" else "Overview")
        with_settings.append(follow_link(page, title, search))
    open_page(page, title)
    return np.median(with_settings), np.median(own)


def other_choice(menu):
    return 1 if menu.evaluate("(menu) => menu.selectedIndex") == 0 else 0


def tab_times(page, title, repeats=2):
    """Returns a row for each tab of the open page: the first visit, and the median return to it.

    The first tab came with the page, so it has no first visit of its own.
    """
    buttons = page.locator(".fee-tabs .bk-btn")
    names = buttons.all_inner_texts()
    if len(names) < 2:
        return []
    order = [*range(1, len(names)), 0]
    times = {place: [] for place in order}
    for _ in range(1 + repeats):
        for place in order:
            times[place].append(seconds_after(buttons.nth(place).element_handle(), title))
    times[0][0] = np.nan
    return [(f"{title}: {names[place]}", first, np.median(later)) for place, (first, *later) in times.items()]


def filter_times(page, title):
    """Returns a row for each of the open page's first menus: another choice, and the median of three more changes."""
    rows = []
    menus = page.locator(MENUS)
    for place in range(min(menus.count(), MENUS_A_PAGE)):
        menu = menus.nth(place).element_handle()
        name = menu.evaluate("(menu) => menu.labels[0]?.textContent ?? menu.ariaLabel")
        usual = menu.evaluate("(menu) => menu.selectedIndex")
        other = other_choice(menu)
        first, *later = (seconds_after(menu, title, choice) for choice in (other, usual, other, usual))
        rows.append((f"{title}: {name}", first, np.median(later)))
    return rows


def print_times(page, titles=tuple(CONTENT), repeats=3):
    """Print the tables of `page_times`, `filter_times`, `tab_times` and `link_times` for several pages."""
    table(["Page", "First, s", "Return, s"], page_times(page, titles, repeats))
    links = []
    for title in titles:
        open_page(page, title)
        rows = [*filter_times(page, title), *tab_times(page, title, repeats)]
        links.append((title, *link_times(page, title)))
        if rows:
            table(["Menu or tab", "First, s", "Again, s"], rows)
    table(["Page", "A link with other settings, s", "Its own link, s"], links)
