"""The trace page, in the Chromium on PATH. What it shows is compared with the same search's JSON."""

import re
import shlex
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from poetgen.render.page import trace_page
from poetgen.search.trace import Row, Trace, TraceColumn, TraceStep
from tests.helpers import STRATEGIES

FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 720}
ROWS = "table.beam tbody:first-of-type tr"
CELLS = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
# Whether the element itself is at its middle on the screen: neither scrolled away nor covered.
IN_VIEW = """element => {
    const {x, y, width, height} = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


@pytest.fixture(scope="module")
def tab():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS.split())
        tab = browser.new_page()
        tab.set_default_timeout(120_000)  # for a busy machine
        yield tab
        browser.close()


@pytest.fixture
def page(tab):
    faults = []

    def note(fault):
        faults.append(str(fault))

    tab.set_viewport_size(DESKTOP)
    for event in ("pageerror", "console"):
        tab.on(event, note)
    yield tab
    for event in ("pageerror", "console"):
        tab.remove_listener(event, note)
    tab.mouse.move(0, 0)
    assert faults == []


@pytest.fixture
def trace(page, tiny_cli, tmp_path):
    """Opens the page of a search, and returns its steps as JSON has them."""

    def open_page(options, *more, step=""):
        path = tmp_path / "trace.html"
        result = tiny_cli("trace", *options.split(), *more, "--seed", 1, "--json", "--html", path)
        assert result.status == 0, result.err
        page.goto(f"{path.as_uri()}#{step}" if step else path.as_uri())
        return result.rows

    return open_page


def cells(scope, selector):
    return scope.locator(selector).evaluate_all(CELLS)


def assert_at(page, step):
    expect(page.locator("#count")).to_have_text(re.compile(rf"^\w+ {step} of"), timeout=60_000)
    page.wait_for_url(f"**/trace.html#{step}")


def middle(locator):
    box = locator.bounding_box()
    return round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)


def test_the_page_needs_no_other_file(tiny_cli, tmp_path):
    tiny_cli("trace", "--form", "line5", "--html", tmp_path / "t.html")
    text = (tmp_path / "t.html").read_text(encoding="utf-8")
    assert re.findall(r"https?:[^\"]*|src=|href=|url\(|@import|TRACE_", text) == ["http://www.w3.org/2000/svg"]


def test_every_strategy_has_its_explanation_columns_and_poem_side_by_side(page, trace):
    steps = trace("--form line5 --strategy", ",".join(STRATEGIES), step=5)
    shown = page.locator(".panel").evaluate_all(
        f"""panels => panels.map(panel => ({{
            top: panel.querySelector(".stage").offsetTop,
            words: [".strategy", ".explanation", ".poem"].map(part => panel.querySelector(part).textContent),
            table: ({CELLS})([...panel.querySelectorAll("table.beam thead tr, {ROWS}")]),
        }}))"""
    )
    assert len({panel["top"] for panel in shown}) == 1
    for strategy, panel in zip(STRATEGIES, shown, strict=True):
        own = [step for step in steps if step["strategy"] == strategy]
        assert panel["words"] == [strategy, own[0]["explanation"], own[-1]["poem"]]
        if columns := own[0]["columns"]:
            assert panel["table"][0] == ["slot", "prefix", "p", *(column["header"] for column in columns)]
            assert [[row[1], *row[3:]] for row in panel["table"][1:]] == [
                [row["text"], *(f"{row['values'][each['name']]:.{each['decimals']}f}" for each in columns)]
                for row in own[4]["rows"]
            ]
    page.keyboard.press("End")  # the rounds outlast the steps
    assert page.locator(".column.now").first.get_attribute("data-step") == "5"


def test_it_opens_at_step_1_and_the_address_follows_every_way_of_stepping(page, trace):
    trace("--form 五绝 --beam-size 4")
    assert page.locator("#count").inner_text() == "step 1 of 20" and page.locator(".column:not(.later)").count() == 1
    page.keyboard.press("ArrowRight")
    assert_at(page, 2)
    page.click("#next")
    assert_at(page, 3)
    page.locator("#slider").fill("12")
    assert_at(page, 12)
    page.keyboard.press("End")
    assert_at(page, 20)
    page.go_back()
    assert_at(page, 12)
    page.reload()
    assert_at(page, 12)
    assert page.locator(".column.now").get_attribute("data-step") == "12"
    for typed, step in (("7", 7), ("999", 20), ("-3", 1)):
        page.evaluate("typed => { location.hash = typed }", typed)
        assert_at(page, step)


def test_back_returns_to_the_opening_and_a_drag_is_one_entry(page, trace):
    trace("--form 五绝 --beam-size 4")
    box = page.locator("#slider").bounding_box()
    page.mouse.move(box["x"] + 8, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + box["height"] / 2, steps=4)
    page.mouse.up()
    assert_at(page, 20)
    page.go_back()
    expect(page.locator("#count")).to_have_text("step 1 of 20", timeout=60_000)
    assert page.url.endswith("trace.html")


def test_keys_with_a_modifier_are_left_to_the_browser(page, trace):
    trace("--form line5", step=3)
    press = """modifier => document.dispatchEvent(
        new KeyboardEvent("keydown", {key: "ArrowLeft", cancelable: true, [modifier]: true}))"""
    assert all(page.evaluate(press, modifier) for modifier in ("altKey", "metaKey", "ctrlKey"))
    assert_at(page, 3)
    assert not page.evaluate(press, "none")
    assert_at(page, 2)


def test_a_samplers_table_always_has_the_drawn_character(page, trace):
    ranks = []
    for step in trace("--form line7 --strategy top-k --top-k 200 --temperature 2"):
        (row,) = step["rows"]
        ranks.append([character for character, _ in row["candidates"]].index(row["drawn"]) + 1)
        table = cells(page, "table.draw tbody tr")
        assert [each[:2] for each in table if each[-1] == "drawn"] == [[str(ranks[-1]), row["drawn"]]]
        assert sum(float(each[2]) for each in table) == pytest.approx(1, abs=0.01)
        page.keyboard.press("ArrowRight")
    assert max(ranks) > 20


@pytest.mark.parametrize("strategy", ["top-k", "auto"])
def test_the_heading_is_the_traced_poem_and_the_command_reproduces_the_page(page, trace, tiny_cli, tmp_path, strategy):
    options = f"--form 五绝 -n 3 --keyword 梅花 --acrostic 明月孤舟 --strategy {strategy}"
    trace(options, "--title", "故乡 'a'", step=20)
    assert cells(page, "tr.winner")[0][1] + "。" == page.locator(".poem").inner_text()
    _, *arguments = shlex.split(page.locator("#command").inner_text())
    tiny_cli(*arguments, "--html", tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == (tmp_path / "trace.html").read_bytes()


def test_a_click_pins_a_path_and_the_tree_stays_still(page, trace):
    trace("--form 七绝 --beam-size 6", step=25)
    node = page.locator('[data-step="19"] .node:not(.winner)').first
    place = middle(node)
    page.mouse.click(*place)
    assert_at(page, 19)
    assert middle(node) == place
    page.mouse.move(0, 0)
    ((_, text, *_),) = cells(page, "tr.pinned")
    assert text[-1] == node.text_content() and page.locator(".detail b").inner_text() == text
    page.keyboard.press("ArrowLeft")
    assert cells(page, "tr.pinned")[0][1] == text[:-1] and page.locator(".mark.pinned rect").count() == 19
    page.mouse.click(*middle(node))
    assert page.locator("tr.pinned, .mark.pinned *").count() == 0


def test_a_row_and_its_node_light_up_together(page, trace):
    rows = trace("--form line5 --beam-size 6", step=4)[3]["rows"]
    nodes = page.locator(".column.now .node")
    page.mouse.move(*middle(nodes.nth(2)))
    assert [each[1] for each in cells(page, "tr.lit")] == [rows[2]["text"]]
    page.mouse.move(*middle(page.locator(ROWS).nth(4)))
    assert [each[1] for each in cells(page, "tr.lit")] == [rows[4]["text"]]
    assert middle(page.locator(".mark.lit rect").first) == middle(nodes.nth(4))
    page.mouse.move(0, 0)
    assert page.locator("tr.lit, .mark.lit *").count() == 0


def test_rows_are_reached_and_pinned_by_keyboard(page, trace):
    rows = trace("--form line5 --beam-size 6", step=5)[4]["rows"]
    page.focus("#about")
    for key in ("Enter", "Tab", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert [each[1] for each in cells(page, "tr.lit.pinned:focus")] == [rows[2]["text"]]
    page.keyboard.press("ArrowLeft")
    assert [each[1] for each in cells(page, "tr.pinned:focus")] == [rows[2]["text"][:-1]]
    page.keyboard.press("Escape")
    assert page.locator(".pinned:is(tr)").count() == 0


def test_groups_have_a_column_a_legend_and_colours_of_their_own(page, trace):
    trace("--form line5 --strategy group-beam --beam-size 10 --groups 10", step=3)
    column = cells(page, "table.beam thead tr")[0].index("group")
    assert [row[column] for row in cells(page, ROWS)] == [str(group) for group in range(10)]
    legend = page.locator(".legend .group")
    assert legend.all_inner_texts() == [f"group {group}" for group in range(10)]
    colours = legend.evaluate_all("all => all.map(each => getComputedStyle(each, '::before').backgroundColor)")
    rings = page.locator(".column.now .node:not(.pushed) rect")
    assert len(set(colours)) == 10
    assert rings.evaluate_all("all => all.map(each => getComputedStyle(each).stroke)") == colours


def test_pushed_out_candidates_show_what_they_would_have_cost(page, trace):
    pushed_out = trace("--form line5 --strategy group-beam --beam-size 6 --groups 3")[0]["pushed_out"]
    assert pushed_out and [[row[1], row[3], row[5]] for row in cells(page, "tr.pushed")] == [
        [row["text"], f"{row['cost']:.3f}", f"{row['penalty']:.2f}"] for row in pushed_out
    ]
    assert page.locator(".node.pushed:visible").all_text_contents() == [row["new"] for row in pushed_out]


def test_a_removal_marks_its_character_and_says_what_was_needed(page, trace):
    steps = trace("--form 五绝 --beam-size 4")
    step = next(step for step in steps if step["removed"] and all(each["needed"] for each in step["removed"]))
    page.locator("#slider").fill(str(step["step"]))
    assert page.locator(".removed mark").all_inner_texts() == [each["character"] for each in step["removed"]]
    assert [row[2] for row in cells(page, ".removed tbody tr")] == [
        f"{each['rule']}: needs {each['needed']}" for each in step["removed"]
    ]


def test_a_round_shows_what_was_hidden_and_replaced(page, trace):
    _, second, third, _ = trace("--form 五绝 --strategy mask-predict --rounds 4 --z 3", step=2)
    assert page.locator("#count").inner_text() == "round 2 of 4" and "z = 3" in page.locator(".detail").inner_text()
    assert page.locator(".hidden b").all_inner_texts() == [second["text"][at] for at in second["predicted"]]
    assert page.locator(".doubted b").all_inner_texts() == [second["text"][at] for at in third["predicted"]]
    replaced = page.locator(".cell del:not(:empty)").all_inner_texts()
    assert replaced and replaced == [second["before"][at] for at in second["replaced"]]
    confidences = [float(each.rstrip("%")) / 100 for each in page.locator(".cell small").all_inner_texts()]
    assert confidences == pytest.approx(second["confidence"], rel=0.05, abs=0.0005)


def test_the_winner_stays_in_view_at_beam_200(page, trace):
    steps = trace("--form 五绝 --beam-size 200")
    slots = {step["step"]: [row["winner"] for row in step["rows"]].index(True) for step in steps}
    lowest = max(slots, key=slots.get)
    assert slots[lowest] > 40  # far off the screen
    for size, step in ((DESKTOP, lowest), (PHONE, lowest), (PHONE, 20)):
        page.set_viewport_size(size)
        page.locator("#slider").fill(str(step))
        for winner in ("tr.winner", ".column.now .node.winner"):
            page.wait_for_function(IN_VIEW, arg=page.locator(winner).element_handle())


@pytest.mark.parametrize("strategy", ["group-beam", "beam,top-p", "mask-predict"])
def test_on_a_phone_most_of_the_screen_is_the_search(page, trace, strategy):
    page.set_viewport_size(PHONE)
    trace(f"--form 七律 --title 洞庭湖 --strategy {strategy}")
    boxes = [page.locator(part).first.bounding_box() for part in (".stage", ".tables")]
    assert sum(box["width"] * box["height"] for box in boxes) > 0.6 * 390 * 720
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [390, 720]
    page.click("#about")
    assert page.locator("#command").is_visible() and page.locator(".explanation").first.is_visible()


def test_a_title_stays_text(page, trace):
    title = "春</script><b>TRACE_JS<!--"
    trace("--form line5 --title", title)
    assert page.locator(".title").inner_text() == f"《{title}》" and title in page.title()
    assert title in page.locator("#command").inner_text()


def test_free_text_has_whole_tokens_and_a_winner_that_ends_early(page, tmp_path):
    def row(before, new, parent, cost=1.0, **marks):
        return Row(before + new, new, parent, 0, cost, 0.0, cost, 0.5, {"cost": cost}, **marks)

    steps = [
        [row("", " <i>wonderful", None, winner=True), row("", "\n", None)],
        [row("\n", " day", 1, float("inf")), row(" <i>wonderful", "<end>", 0, winner=True, ended=True)],
        [row("\n day", "", 0)],
    ]
    text = Trace("beam", "", [], "", (), "", " <i>wonderful", 1, [TraceColumn("cost", "cost", 3)])
    text.steps = [TraceStep(number, rows, []) for number, rows in enumerate(steps, 1)]
    (tmp_path / "trace.html").write_text(trace_page([text], "poetgen trace"), encoding="utf-8")
    page.goto(f"{(tmp_path / 'trace.html').as_uri()}#2")
    assert page.locator(".node").all_text_contents() == ["·<i>wonderful", "↵", "·day", "<end>", ""]
    assert cells(page, ROWS) == [["0", "↵·day", "0.500", "inf"], ["□ 1", " <i>wonderful<end>", "0.500", "1.000"]]
    label, outline = (page.locator(f".node {part}").first.bounding_box() for part in ("text", "rect"))
    assert 60 < label["width"] < outline["width"]
    page.keyboard.press("End")
    assert_at(page, 3)
