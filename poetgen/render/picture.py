"""A picture made of a few shapes, as SVG or as PNG."""

import io
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from poetgen.files import SIGNATURE
from poetgen.render.fonts import find_fonts

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFont import FreeTypeFont

_BASELINE = 0.38  # in ems below the middle of a Chinese character
_PNG_SCALE, _OVERSAMPLING = 1.5, 2  # Pillow draws shapes with jagged edges, so it draws larger and shrinks
_MOST_PIXELS = 6_000_000
_FAMILIES = {
    False: "'Kaiti SC', STKaiti, KaiTi, 'LXGW WenKai', 'Noto Serif CJK SC', 'Source Han Serif SC', SimSun, serif",
    True: "'Kaiti TC', DFKai-SB, BiauKai, 'Noto Serif CJK TC', 'Source Han Serif TC', PMingLiU, serif",
}


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str
    outline: float = 0  # its thickness; with none, the box is filled


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str


class Polygon(NamedTuple):
    points: list[tuple[float, float]]
    colour: str


class Text(NamedTuple):
    x: float  # of its middle
    y: float
    text: str
    size: float
    colour: str
    sideways: bool = False


@dataclass
class Picture:
    width: int
    height: int
    ground: str
    traditional: bool
    title: str
    shapes: list[Box | Disc | Polygon | Text] = field(default_factory=list)


def to_svg(picture: Picture) -> str:
    """Its text stays text, in a font of the system that shows it."""
    width, height, language = picture.width, picture.height, "zh-Hant" if picture.traditional else "zh-Hans"
    title = "".join(character for character in picture.title if character.isprintable())
    rows = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f' xml:lang="{language}" font-family="{_FAMILIES[picture.traditional]}" text-anchor="middle">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{width}" height="{height}" fill="{picture.ground}"/>',
        *map(_element, picture.shapes),
        "</svg>",
    ]
    return "\n".join(rows) + "\n"


def _element(shape: Box | Disc | Polygon | Text) -> str:
    fill = f'fill="{shape.colour}"'
    match shape:
        case Box(x, y, width, height, colour, outline):
            paint = f'fill="none" stroke="{colour}" stroke-width="{outline}"' if outline else fill
            return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" {paint}/>'
        case Disc(x, y, radius):
            return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" {fill}/>'
        case Polygon(points):
            corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
            return f'<polygon points="{corners}" {fill}/>'
        case Text(x, y, text, size, _, sideways):
            turn = f' transform="rotate(90 {x:.1f} {y:.1f})"' if sideways else ""
            place = f'x="{x:.1f}" y="{y + _BASELINE * size:.1f}"'
            return f'<text {place} font-size="{size:.1f}" {fill}{turn}>{escape(text)}</text>'


def to_png(picture: Picture) -> bytes:
    from PIL import Image, ImageDraw, PngImagePlugin

    fonts = find_fonts({shape.text for shape in picture.shapes if isinstance(shape, Text)}, picture.traditional)
    scale = _OVERSAMPLING * min(_PNG_SCALE, (_MOST_PIXELS / (picture.width * picture.height)) ** 0.5)
    image = Image.new("RGB", (round(picture.width * scale), round(picture.height * scale)), picture.ground)
    draw = ImageDraw.Draw(image)
    sized: dict[tuple[FreeTypeFont, float], FreeTypeFont] = {}
    for shape in picture.shapes:
        match shape:
            case Box(x, y, width, height, colour, outline):
                corners = [scale * value for value in (x, y, x + width, y + height)]
                draw.rectangle(corners, None if outline else colour, colour, round(outline * scale))
            case Disc(x, y, radius, colour):
                draw.ellipse([scale * value for value in (x - radius, y - radius, x + radius, y + radius)], colour)
            case Polygon(points, colour):
                draw.polygon([(x * scale, y * scale) for x, y in points], colour)
            case Text(text=text, size=size):
                if (fonts[text], size) not in sized:
                    sized[fonts[text], size] = fonts[text].font_variant(size=size * scale)
                _paint_text(image, shape, sized[fonts[text], size], scale)
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Comment", SIGNATURE)
    file = io.BytesIO()
    image.reduce(_OVERSAMPLING).save(file, "PNG", pnginfo=notes)
    return file.getvalue()


def _paint_text(image: "Image", shape: Text, font: "FreeTypeFont", scale: float) -> None:
    from PIL import Image, ImageDraw

    stencil = Image.new("L", (round(font.getlength(shape.text) + font.size), round(2 * font.size)))
    middle = (stencil.width / 2, stencil.height / 2 + _BASELINE * font.size)
    ImageDraw.Draw(stencil).text(middle, shape.text, fill=255, font=font, anchor="ms")
    if shape.sideways:
        stencil = stencil.rotate(-90, expand=True)
    corner = (round(shape.x * scale - stencil.width / 2), round(shape.y * scale - stencil.height / 2))
    image.paste(shape.colour, corner, stencil)
