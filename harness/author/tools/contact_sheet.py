"""Draws sketches of trajectories side by side, as one PNG."""

import io
from collections.abc import Mapping

from PIL import Image, ImageDraw, ImageFont

from harness.arenas.palette import draw_grid
from sim.scenes import Sketch, Track

PANEL_WIDTH, PANEL_HEIGHT, TITLE_HEIGHT, MARGIN, COLUMNS = 580, 320, 20, 8, 2
SMOOTHING = 2  # drawn this much larger, and then shrunk
TICKS_BETWEEN_DOTS = 10
COLOURS = {"mine": "#0072b2", "theirs": "#e69f00", "neutral": "#000000"}


def contact_sheet(panels: Mapping[str, Sketch]) -> bytes:
    drawn = [_panel(title, sketch) for title, sketch in panels.items()]
    (width, height), columns = drawn[0].size, min(COLUMNS, len(drawn))
    sheet = Image.new("RGB", (width * columns, height * -(-len(drawn) // columns)), "white")
    for number, panel in enumerate(drawn):
        sheet.paste(panel, (width * (number % columns), height * (number // columns)))
    sheet.reduce(SMOOTHING).quantize(64).save(file := io.BytesIO(), "PNG", optimize=True)
    return file.getvalue()


def _panel(title: str, sketch: Sketch) -> Image.Image:
    scale, left, top = (
        SMOOTHING * min(PANEL_WIDTH / sketch.size[0], PANEL_HEIGHT / sketch.size[1]),
        SMOOTHING * MARGIN,
        SMOOTHING * TITLE_HEIGHT,
    )
    right, bottom = left + scale * sketch.size[0], top + scale * sketch.size[1]
    panel = Image.new("RGB", (int(right + left), int(bottom + left)), "white")
    pen = ImageDraw.Draw(panel)
    pen.text((left, SMOOTHING), title, "black", ImageFont.load_default(13 * SMOOTHING))
    pen.rectangle((left, top, right, bottom), outline="grey", width=SMOOTHING)
    for x, y, to_x, to_y in sketch.markings:
        pen.line((left + scale * x, top + scale * y, left + scale * to_x, top + scale * to_y), "grey", 2 * SMOOTHING)
    if sketch.grid:
        draw_grid(panel, sketch.grid, sketch.ticks - 1, (left, top), scale)
    for track in sketch.tracks:
        _draw(pen, track, [(left + scale * x, top + scale * y) for x, y in track.points], scale * track.radius)
    return panel


def _draw(pen: ImageDraw.ImageDraw, track: Track, points: list[tuple[float, float]], radius: float) -> None:
    colour = COLOURS[track.side]
    pen.line(points, colour, SMOOTHING * (2 if track.side == "neutral" else 1))
    for point in points[::-TICKS_BETWEEN_DOTS]:
        pen.circle(point, 2 * SMOOTHING, colour)
    pen.circle(points[-1], max(radius, 4 * SMOOTHING), colour)
    pen.text(points[-1], track.label, "white", ImageFont.load_default(12 * SMOOTHING), "mm")
