"""A small line chart, as SVG."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

_COLOURS = (
    "#1f6fb2",
    "#c2262e",
    "#1b8a5a",
    "#b8690a",
    "#7a4fc2",
    "#0e8b96",
    "#b83b8c",
    "#7c8a12",
    "#6b7280",
    "#8a5a2b",
    "#111",
    "#e08ab0",
)
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 600, 20, 390
_MOST_DOTS = 40


class Point(NamedTuple):
    x: float
    y: float
    label: str = ""
    interval: tuple[float, float] | None = None


def _ticks(values: Sequence[float]) -> list[float]:
    low, high = min(values, default=0), max(values, default=1)
    rough = (high - low or 1) / 6
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * n for n in range(math.floor(low / step), math.floor(high / step) + 2)]


def _text(x: float, y: float, text: str, attributes: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(text)}</text>'


def chart(series: Mapping[str, Sequence[Point]], x_title: str, y_title: str) -> str:
    points = [point for each in series.values() for point in each]
    xs, ys = _ticks([p.x for p in points]), _ticks([y for p in points for y in p.interval or (p.y,)])

    def across(x: float) -> float:
        return round(_LEFT + (x - xs[0]) / (xs[-1] - xs[0]) * (_RIGHT - _LEFT), 1)

    def up(y: float) -> float:
        return round(_BOTTOM - (y - ys[0]) / (ys[-1] - ys[0]) * (_BOTTOM - _TOP), 1)

    parts = ['<rect width="760" height="440" fill="#fff"/>']
    for x in xs:
        parts += [
            f'<path d="M{across(x)} {_TOP}V{_BOTTOM}" stroke="#e5e7eb"/>',
            _text(across(x), _BOTTOM + 18, f"{x:g}"),
        ]
    for y in ys:
        parts += [
            f'<path d="M{_LEFT} {up(y)}H{_RIGHT}" stroke="#e5e7eb"/>',
            _text(_LEFT - 8, up(y) + 4, f"{y:g}", 'text-anchor="end"'),
        ]
    parts.append(_text((_LEFT + _RIGHT) / 2, _BOTTOM + 40, x_title))
    parts.append(_text(-(_TOP + _BOTTOM) / 2, 18, y_title, 'text-anchor="middle" transform="rotate(-90)"'))
    for number, (name, line) in enumerate(series.items()):
        colour = _COLOURS[number % len(_COLOURS)]
        path = " ".join(f"{across(point.x)},{up(point.y)}" for point in line)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="1.5"/>')
        for point in line if len(line) <= _MOST_DOTS else ():
            x, y = across(point.x), up(point.y)
            parts += [
                f'<circle cx="{x}" cy="{y}" r="3.5" fill="{colour}"/>',
                _text(x + 6, y - 6, point.label, f'fill="{colour}"'),
            ]
            if point.interval:
                parts.append(f'<path d="M{x} {up(point.interval[0])}V{up(point.interval[1])}" stroke="{colour}"/>')
        parts.append(_text(_RIGHT + 20, _TOP + 14 + 20 * number, f"● {name}", f'fill="{colour}"'))
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 440" font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *parts, "</svg>\n"])
