"""The colours of a grid's cells, which every picture of it shares."""

import colorsys

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sim.scenes import Grid

MY_HUE, OTHERS_FROM, OTHERS_SPAN = 0.56, 0.75, 0.62  # round the wheel, and clear of the viewer's blue
FIRST_OTHER, GOLDEN_STEP = 0.54, 0.382
LAND_OPACITY = 90


def cell_colours() -> NDArray[np.uint8]:
    """The colour of each cell code, (codes, 4): red, green, blue and opacity."""
    hues = [MY_HUE, *(OTHERS_FROM + OTHERS_SPAN * ((FIRST_OTHER + GOLDEN_STEP * n) % 1) for n in range(127))]
    inks = [[round(255 * part) for part in colorsys.hsv_to_rgb(hue % 1, 0.85, 0.88)] for hue in hues]
    return np.array([[0] * 4, *([*ink, opacity] for ink in inks for opacity in (LAND_OPACITY, 255))][:256], np.uint8)


COLOURS = cell_colours()


def draw_grid(onto: Image.Image, grid: Grid, tick: int, corner: tuple[float, float], scale: float) -> None:
    size = round(scale * grid.shape[1]), round(scale * grid.shape[0])
    cells = Image.fromarray(COLOURS[grid.at(tick)]).resize(size, Image.Resampling.NEAREST)
    onto.paste(cells, (round(corner[0]), round(corner[1])), cells)
