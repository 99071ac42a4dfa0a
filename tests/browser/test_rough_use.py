"""A person who does not know the pages clicks, types, reloads and goes back at random, in the demo."""

import os
import random
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from fee_app.pages import PAGES
from pipelines.demo import make_demo
from pipelines.review.inviting import invite
from tests.browser.driving import settled

pytestmark = pytest.mark.acceptance

SEED = os.environ.get("FEE_TEST_SEED", "")  # Another seed takes other steps.
STEPS = 40
BRIEFLY = 1500  # milliseconds for a control to take an action. A covered one never does.

# These start long jobs, which have tests of their own.
LONG = r"^(Train|Retrain|Test|Fit|Trace|Calibrate|Make a forecast|Map detectability|Download and use|Run|ZIP|MP4|GIF)"
CONTROLS = (
    ":is(button, select, input, textarea, summary, canvas, th, td, a[href^='?']):visible:not(:disabled)"
    f":not(:text-matches('{LONG}'))"
)
NAME_OF = "(one) => one.ariaLabel ?? one.labels?.[0]?.innerText ?? one.innerText"
TYPED = ["0", "-1", "1e99", "2,5", "7", "0.3", "nan", "", " ", "<b>φ</b>", "../..", "[", "a=0.2"]
KEYS = ["Escape", "Enter", "Tab", " ", "ArrowRight", "ArrowLeft", "]", "[", "f", "n", "u", "z", "c", "s", "e", "?"]


def use(control, page, rng):
    kind = control.evaluate("(control) => control.type ?? ''", timeout=BRIEFLY)
    if kind == "select-one":
        control.select_option(index=rng.randrange(max(control.locator("option").count(), 1)), timeout=BRIEFLY)
    elif kind in ("text", "number", "search", "textarea"):
        control.click(timeout=BRIEFLY)
        page.keyboard.press("Control+a")
        page.keyboard.type(rng.choice(TYPED))
        page.keyboard.press(rng.choice(["Enter", "Tab"]))
    else:
        control.click(click_count=rng.choice([1, 1, 2]), timeout=BRIEFLY)


def step(page, rng):
    """Do one thing at random. Returns it in words."""
    draw = rng.random()
    if draw < 0.03:
        page.reload()
        return "reload"
    if draw < 0.06 and page.evaluate("navigation.canGoBack"):
        page.go_back()
        return "back"
    dialog = page.locator("dialog[open]")
    controls = (dialog if dialog.count() else page.locator("main")).locator(CONTROLS)
    count = controls.count()
    if draw < 0.25 or not count:
        key = rng.choice(KEYS)
        page.keyboard.press(key)
        return f"press {key!r}"
    control = controls.nth(rng.randrange(count))
    with suppress(Error):
        words = control.evaluate(NAME_OF, timeout=BRIEFLY)
        use(control, page, rng)
        return f"use {words!r}"
    return "reach for a control that is covered or gone"


@pytest.mark.parametrize(
    ("role", "name"),
    [*((role, name) for role in ("owner", "colleague") for name in PAGES), ("blind", "label")],
)
def test_no_page_fails_under_rough_use_and_its_address_holds_its_answer(role, name, serve, visit, tmp_path):
    project = make_demo(tmp_path / "demo")
    server = serve(project.root)
    token = server.token
    if role != "owner":
        token = invite(project, role, blind=True, sample=20) if role == "blind" else invite(project, role)
    page = visit(f"{server.root}?token={token}&page={name}")
    answer = page.locator(".finding h1, .labeller").first
    answer.wait_for()
    rng = random.Random(role + name + SEED)
    done = []
    for _ in range(STEPS):
        done.append(step(page, rng))
        print(done[-1], page.url.partition("?")[2])
        page.wait_for_timeout(rng.choice([0, 100, 400]))
        assert not page.get_by_text("This failed with").count()
    assert any(words.startswith("use") for words in done)

    settled(page)
    expect(page.locator(".fee-stale")).to_have_count(0)
    page.wait_for_timeout(2000)
    findings = page.locator(".finding h1")
    before = findings.all_inner_texts()
    page.reload()
    expect(findings).to_have_text(before, use_inner_text=True)
    settled(page)
