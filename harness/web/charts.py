"""Charts as inline SVG. They take their colours from the page's theme, and hold no user's text."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from checks.intervals import Estimate

# Okabe and Ito's, which stay apart for colour-blind readers. Further series differ in their dashes too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
DASHES = ("-", (0, (4, 2)), (0, (1, 1.5)))
INK, GRID, PAPER = "#55616d", "#dde3e8", "#fffffe"
VARIABLES = {INK: "muted", GRID: "rule", PAPER: "card"} | {colour: f"c{n}" for n, colour in enumerate(COLOURS)}
MARKERS = {"new_brief": "D", "steer": "^"}
WIDE = 10  # times the cheapest line's cost, beyond which a linear axis would squash it flat
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "harness",
    "font.size": 11,
    "text.color": INK,
    "text.parse_math": False,
    "axes.labelcolor": INK,
    "axes.edgecolor": GRID,
    "axes.axisbelow": True,
    "grid.color": GRID,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in (("color", INK), ("major.size", 0))},
}


@dataclass(frozen=True)
class Curve:
    """One series of a chart, in which a score holds until the next point."""

    style: int
    points: Sequence[tuple[float, Estimate]]
    marks: Sequence[tuple[float, float, str]] = ()  # x, y and a key of MARKERS


def swatch(style: int) -> str:
    """The CSS classes of a style's legend entry."""
    return f"swatch c{style % len(COLOURS)} dash{style // len(COLOURS) % len(DASHES)}"


def progress_chart(curves: Sequence[Curve], in_dollars: bool) -> Markup:
    """A chart of scores against dollars or cycles, with their 95% bands."""
    with matplotlib.rc_context(STYLE):
        axes = _axes(3.7, left=0.11, bottom=0.16)
        draw_progress(axes, curves, in_dollars)
        return _inline(axes)


def draw_progress(axes: Axes, curves: Sequence[Curve], in_dollars: bool) -> None:
    for curve in curves:
        colour, dash = COLOURS[curve.style % len(COLOURS)], DASHES[curve.style // len(COLOURS) % len(DASHES)]
        xs, scores = [x for x, _ in curve.points], [each for _, each in curve.points]
        low, high = ([(each.interval or (each.mean,) * 2)[end] for each in scores] for end in (0, 1))
        axes.fill_between(xs, low, high, step="post", color=colour, alpha=0.16, linewidth=0)
        means = [each.mean for each in scores]
        axes.plot(xs, means, drawstyle="steps-post", color=colour, linestyle=dash, marker="o", markevery=[-1], ms=4.5)
        axes.vlines(xs[-1], low[-1], high[-1], colour, alpha=0.35, linewidth=4)  # the last step has no width
        for kind, marker in MARKERS.items():
            if found := [(x, y) for x, y, each in curve.marks if each == kind]:
                axes.plot(*zip(*found, strict=True), marker, color=colour, markerfacecolor=PAPER, ms=7, zorder=5)
    spent = [curve.points[-1][0] for curve in curves if curve.points[-1][0] > 0]
    label = "Lineage cost" if in_dollars else "Cycles"
    if in_dollars and spent and max(spent) > WIDE * min(spent):
        axes.set_xscale("symlog", linthresh=10 ** math.floor(math.log10(min(spent) / 2)), linscale=0.5)
        axes.set_xlim(left=0)
        label += ", on a log scale"
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=not in_dollars))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _dollars(x) if in_dollars else f"{x:g}"))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y:+g}".replace("-", "−") if round(y, 9) else "0"))
    axes.set_xlabel(label)
    axes.grid(axis="y")


def cost_chart(dollars: Mapping[str, float]) -> Markup:
    """A bar chart of shares of a bill. Its labels must be the harness's own words."""
    with matplotlib.rc_context(STYLE):
        axes = _axes(0.42 * max(len(dollars), 2), left=0.33, bottom=0.02)
        bars = axes.barh(list(dollars), list(dollars.values()), 0.6, color=COLOURS[0])
        axes.bar_label(bars, [f"{each / (sum(dollars.values()) or 1):.0%}" for each in dollars.values()], padding=5)
        axes.set(xticks=[], xlim=(0, 1.18 * (max(dollars.values()) or 1)), ylim=(max(len(dollars), 2) - 0.5, -0.5))
        axes.spines["bottom"].set_visible(False)
        return _inline(axes)


def _dollars(usd: float) -> str:
    return f"${usd:.2f}".removesuffix(".00") if round(usd, 2) == round(usd, 9) else f"${Decimal(f'{usd:.2g}'):f}"


def _axes(height: float, left: float, bottom: float) -> Axes:
    """Axes with fixed margins, since working them out takes longer than the drawing."""
    return Figure((5.6, height)).add_axes((left, bottom, 0.97 - left, 0.98 - bottom))


def _inline(axes: Axes) -> Markup:
    figure = axes.get_figure(root=True)
    assert figure
    figure.savefig(file := io.StringIO(), format="svg", transparent=True)
    svg = re.sub(r"(?s)<metadata>.*?</metadata>|<style.*?</style>", "", file.getvalue())
    svg = re.sub(
        r"#[0-9a-f]{6}\b", lambda found: f"var(--{VARIABLES[found[0]]})" if found[0] in VARIABLES else found[0], svg
    )
    return Markup(svg[svg.index("<svg") :])
