"""A game as a GIF or an MP4."""

import functools
import importlib.util
import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from harness.arenas.palette import draw_grid
from harness.errors import BadInput
from harness.formatting import printable
from harness.web.playback.game import Playback
from sim.scenes import Sketch


@dataclass(frozen=True)
class VideoFormat:
    width: int
    smoothing: int  # it is drawn this much larger, and then shrunk
    frames_a_second: int
    usual_speed: float
    most_frames: int


FORMATS = {
    ".gif": VideoFormat(720, 2, 20, 4, 2000),
    ".mp4": VideoFormat(1280, 1, 30, 1, 50_000),
}  # a GIF is made in memory
NO_VIDEO = "This arena cannot draw its games, so they have no video. Use --out game.html."
TRAIL_TICKS, MAX_NAME = 24, 28
NARROWEST = 1.5  # a frame's width over its picture's height
GROUND, PITCH, CHALK, INK = "#0f1720", "#17242f", "#4b5f70", "#e8edf2"
COLOURS = {"mine": "#56b4e9", "theirs": "#e69f00", "neutral": "#ffffff"}


def require_encoder(suffix: str) -> None:
    if suffix == ".mp4" and not importlib.util.find_spec("av"):
        raise BadInput("MP4 needs the video extra: pip install '.[video]'. A .gif needs nothing more.")


def encode(playback: Playback, suffix: str, ticks: range, speed: float | None = None) -> bytes:
    if not playback.sketch:
        raise BadInput(NO_VIDEO)
    form = FORMATS[suffix]
    rate, shown = form.frames_a_second, range(playback.ticks)[ticks.start : ticks.stop]
    step = playback.sketch.rate * (speed or form.usual_speed) / rate
    count = -int(-len(shown) // step)
    if not 0 < count <= form.most_frames:
        raise BadInput(
            f"That is {count:,} frames of the game's {playback.ticks:,} ticks, and a {suffix} has 1 to "
            f"{form.most_frames:,}. Change --speed, --from or --to."
        )
    canvas = _Canvas(playback, playback.sketch, form.width, form.smoothing)
    # The last tick is always shown, so that the video ends on the true score.
    frames = (canvas.frame(shown[int(number * step) if number < count - 1 else -1]) for number in range(count))
    if suffix == ".mp4":
        return _mp4(frames, rate, canvas.size)
    # On a grid, colours come and go.
    samples = np.vstack([np.asarray(canvas.frame(shown[(len(shown) - 1) * part // 3])) for part in range(4)])
    return _gif(
        frames, rate, Image.fromarray(samples).quantize(128 if playback.sketch.grid else 48, Image.Quantize.FASTOCTREE)
    )


def _gif(frames: Iterator[Image.Image], rate: int, palette: Image.Image) -> bytes:
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(
        file := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=1000 // rate, loop=0, optimize=False
    )
    return file.getvalue()


def _mp4(frames: Iterator[Image.Image], rate: int, size: tuple[int, int]) -> bytes:
    import av

    with av.open(file := io.BytesIO(), "w", "mp4") as container:
        stream = container.add_stream("h264", rate, options={"preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
    return file.getvalue()


class _Canvas:
    def __init__(self, playback: Playback, sketch: Sketch, width: int, smoothing: int) -> None:
        self._smoothing = smoothing
        self._film, self._sketch, self._unit = playback, sketch, smoothing * width / 720
        self._margin, self._top = 8 * self._unit, 36 * self._unit
        self._scale = (smoothing * width - 2 * self._margin) / max(sketch.size[0], NARROWEST * sketch.size[1])
        self._margin_x = (smoothing * width - self._scale * sketch.size[0]) / 2
        self.size = width, 2 * round((self._top + self._scale * sketch.size[1] + self._margin) / smoothing / 2)
        self._backdrop = functools.lru_cache(1)(self._draw_backdrop)

    def frame(self, tick: int) -> Image.Image:
        goals = [when for when, _ in self._sketch.goals if when < tick]
        image = self._backdrop(*self._sketch.score(tick)).copy()
        if self._sketch.grid:
            draw_grid(image, self._sketch.grid, tick, self._place(0, 0), self._scale)
        pen, since = ImageDraw.Draw(image), max(tick - TRAIL_TICKS, goals[-1] + 1 if goals else 0)
        for track in self._sketch.tracks:
            points, colour = [self._place(*each) for each in track.points[since : tick + 1]], COLOURS[track.side]
            pen.line(points, colour, round(self._unit))
            pen.circle(points[-1], max(self._scale * track.radius, 4 * self._unit), colour)
        return image.reduce(self._smoothing)

    def _draw_backdrop(self, mine: int, theirs: int) -> Image.Image:
        image = Image.new("RGB", (self._smoothing * self.size[0], self._smoothing * self.size[1]), GROUND)
        pen, middle, font = ImageDraw.Draw(image), image.width / 2, ImageFont.load_default(17 * self._unit)
        pen.rectangle((self._place(0, 0), self._place(*self._sketch.size)), PITCH, CHALK, round(self._unit))
        for x, y, to_x, to_y in self._sketch.markings:
            pen.line((self._place(x, y), self._place(to_x, to_y)), CHALK, round(2 * self._unit))
        left, right = (" ".join(printable(name).split())[-MAX_NAME:] for name in self._film.names)
        gap = (72 if self._sketch.grid else 48) * self._unit
        pen.text((middle, self._top / 2), f"{mine} : {theirs}", INK, font, "mm")
        pen.text((middle - gap, self._top / 2), left, COLOURS["mine"], font, "rm")
        pen.text((middle + gap, self._top / 2), right, COLOURS["theirs"], font, "lm")
        return image

    def _place(self, x: float, y: float) -> tuple[float, float]:
        return self._margin_x + self._scale * x, self._top + self._scale * y
