"""A poem as a picture."""

from xml.etree import ElementTree

import pytest
from PIL import Image

from poetgen.render import fonts
from poetgen.render.card import SIZE, Card, lay_out_card
from poetgen.render.picture import Text
from poetgen.verse.forms import find_form

GENERATE = ("generate", "--strategy", "greedy", "--form", "五绝")
needs_font = pytest.mark.skipif(not fonts.font_files(), reason="this system has no Chinese font")


@pytest.mark.parametrize("name", ["五绝", "七律", "五排", "对联", "如梦令", "沁园春"])
def test_a_card_reads_down_from_the_right_and_nothing_overlaps(name):
    form = find_form(name)
    text = "".join(chr(0x4E00 + index) for index in range(form.size))
    card = Card(
        form.split(text), "题" * 40, "赠" * 60 + " with love " + "x" * 29, "", form.stanza_ends, bool(form.opposed)
    )
    picture = lay_out_card(card)
    texts = [shape for shape in picture.shapes if isinstance(shape, Text)]
    poem = sorted((each for each in texts if each.size == SIZE), key=lambda each: (-each.x, each.y))
    assert "".join(each.text for each in poem) == text
    for index, each in enumerate(texts):
        assert each.size < each.x < picture.width - each.size and each.size < each.y < picture.height - each.size
        assert all(
            max(abs(each.x - other.x), abs(each.y - other.y)) >= min(each.size, other.size) for other in texts[:index]
        )


def test_an_svg_card_keeps_the_users_text_as_text(tiny_cli, tmp_path):
    path = tmp_path / "card.svg"
    result = tiny_cli(*GENERATE, "--title", "山<b>&寺", "--dedication", "<script>\x07赠李明", "--card", path)
    shown = "".join(each.text for each in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text"))
    assert all(part in shown for part in (result.out[:5], "山<b>&寺", "<script>赠李明"))


@needs_font
def test_a_png_card_replaces_only_a_card(tiny_cli, tmp_path):
    path = tmp_path / "card.PNG"
    Image.new("RGB", (4, 4)).save(path)
    assert tiny_cli(*GENERATE, "--card", path).status == 2 and Image.open(path).size == (4, 4)
    assert tiny_cli(*GENERATE, "--card", path, "--force").status == 0
    assert tiny_cli(*GENERATE, "--card", path).status == 0
    ink = sum(Image.open(path).convert("L").histogram()[:64])
    assert ink > 20 * SIZE**2 / 10  # twenty characters were drawn


@needs_font
def test_a_character_that_no_font_has_is_named(tiny_cli, tmp_path):
    result = tiny_cli(*GENERATE, "--dedication", "赠\U00050000\U000f1234", "--card", tmp_path / "card.png")
    assert result.status == 0  # an unassigned code point is left out, as a control character is
    result = tiny_cli(*GENERATE, "--dedication", "赠\U00013000", "--card", tmp_path / "other.png")
    assert result.status == 2 and "\U00013000" in result.err and not (tmp_path / "other.png").exists()


def test_without_a_font_the_poem_is_kept_and_the_error_says_what_to_do(tiny_cli, tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "font_files", list)
    result = tiny_cli(*GENERATE, "--card", tmp_path / "card.png")
    assert result.status == 2 and len(result.out.split()) == 2 and "POETGEN_FONT" in result.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--card", "card.txt"), ".png"),
        (("--dedication", "赠"), "--card"),
        (("--card", "a.svg", "--input", "-"), "--input"),
    ],
)
def test_mistakes_come_before_the_poem(tiny_cli, arguments, cause):
    result = tiny_cli(*GENERATE, *arguments)
    assert (result.status, result.out) == (2, "") and cause in result.err
