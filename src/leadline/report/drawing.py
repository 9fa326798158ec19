"""Matplotlib layout, colours and drawing primitives for the reports."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import cmocean.cm
import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LightSource, LogNorm, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from leadline.core.grid import Grid, get_metres_per_unit, is_geographic, wrap_longitude
from leadline.core.quality import Quality
from leadline.report.page import format_percent

FIGURE_WIDTH_INCHES = 9.2
MAX_DRAWN_POINTS = 30_000
# The Okabe–Ito palette, for colour-vision deficiency.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
DEPTH_COLOUR_MAP, DIFFERENCE_COLOUR_MAP = cmocean.cm.deep, cmocean.cm.balance
NO_DEPTH_COLOUR, LAND_COLOUR = "#e4e4e4", "#c9b48a"
QUALITY_COLOURS = {
    Quality.MAPPED: "#56b4e9",
    Quality.LAND: LAND_COLOUR,
    Quality.CLOUD: "#ffffff",
    Quality.NO_DATA: "#bbbbbb",
    Quality.TOO_DEEP: "#14305c",
    Quality.UNFAMILIAR: "#d55e00",
}
mpl.rcParams.update(
    {
        "font.size": 9,
        "figure.dpi": 105,
        "text.parse_math": False,
        "axes.titley": 1.0,  # skips matplotlib's slow automatic title positioning
        "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    }
)


def create_plots(
    panel_count: int = 1, column_count: int = 2, row_height_inches: float = 3.2
) -> tuple[Figure, list[Any]]:
    """Return a figure and `panel_count` axes, in up to `column_count` columns and in rows of
    `row_height_inches`."""
    column_count = min(column_count, panel_count)
    row_count = math.ceil(panel_count / column_count)
    figure = Figure((FIGURE_WIDTH_INCHES, row_count * row_height_inches), layout="constrained")
    return figure, [
        figure.add_subplot(row_count, column_count, index + 1) for index in range(panel_count)
    ]


def create_maps(grid: Grid, *titles: str, legend: bool = False) -> tuple[Figure, list[Any]]:
    """Return a figure and its map axes, each with coordinate ticks and a scale bar.

    Parameters
    ----------
    grid
        Defines the extent and the CRS of every map.
    *titles
        One title per map.
    legend
        Whether to reserve space for a legend between rows.
    """
    height_m, width_m = np.array(grid.cell_m) * grid.shape
    column_count = 1 if len(titles) == 1 or width_m > 2.2 * height_m else 2
    # Manual layout, in inches: matplotlib's layout engines clip the labels of fixed-aspect axes.
    row_count = math.ceil(len(titles) / column_count)
    column_gap, row_gap = 1.45, 0.85 + 0.6 * legend
    width = min(FIGURE_WIDTH_INCHES / column_count - column_gap, 6.0 * width_m / height_m)
    height = width * height_m / width_m
    figure = Figure(
        (
            column_count * width + (column_count - 1) * column_gap,
            row_count * height + (row_count - 1) * row_gap,
        )
    )
    FigureCanvasAgg(figure)
    figure.subplots_adjust(0, 0, 1, 1, column_gap / width, row_gap / height)
    panels = [
        figure.add_subplot(row_count, column_count, index + 1) for index in range(len(titles))
    ]
    west, south, east, north = grid.bounds
    for index, (axes, title) in enumerate(zip(panels, titles, strict=True)):
        axes.set(xlim=(west, east), ylim=(south, north), title=title, facecolor=NO_DEPTH_COLOUR)
        axes.set_aspect(height_m / width_m * (east - west) / (north - south))
        geographic = is_geographic(grid.crs)
        for axis, hemispheres, name in (
            (axes.xaxis, "EW", "Easting"),
            (axes.yaxis, "NS", "Northing"),
        ):
            axis.set_major_locator(
                MaxNLocator(4 if column_count > 1 or height_m > width_m else 6, steps=[1, 2, 5])
            )
            if geographic:
                axis.set_major_formatter(FuncFormatter(partial(_format_degree_tick, hemispheres)))
            else:
                unit_km = get_metres_per_unit(grid.crs) / 1000
                axis.set_major_formatter(FuncFormatter(partial(_format_km_tick, unit_km)))
                is_inner_axis = axis is axes.yaxis and index % column_count
                axis.set_label_text("" if is_inner_axis else f"{name} (km)")
        _add_scale_bar(axes, width_m)
    return figure, panels


def _format_degree_tick(hemispheres: str, value: float, _: int) -> str:
    degrees = round(wrap_longitude(value), 9)
    return f"{abs(degrees):g}°" + hemispheres[int(degrees < 0)] * (abs(degrees) not in (0, 180))


def _format_km_tick(unit_km: float, value: float, _: int) -> str:
    return f"{value * unit_km:.7g}"


def _add_scale_bar(axes: Any, width_m: float) -> None:
    power = 10 ** math.floor(math.log10(width_m / 4))
    length_m = max(step * power for step in (1, 2, 5) if step * power <= width_m / 4)
    label = f"{length_m / 1000:g} km" if length_m >= 1000 else f"{length_m:g} m"
    for colour, line_width in (("white", 5), ("black", 2)):
        ends = [0.03, 0.03 + length_m / width_m]
        axes.plot(ends, [0.05] * 2, color=colour, lw=line_width, transform=axes.transAxes, zorder=5)
    box = {"fc": "white", "ec": "none", "pad": 1, "alpha": 0.85}
    axes.annotate(label, (0.03, 0.05), (0, 6), axes.transAxes, "offset points", bbox=box, zorder=5)


def draw_image(axes: Any, grid: Grid, image: np.ndarray, **style: Any) -> Any:
    """Draw `image` on `axes` over the bounds of `grid`, passing `style` to `imshow`."""
    west, south, east, north = grid.bounds
    placement = {"extent": (west, east, south, north), "aspect": axes.get_aspect()}
    return axes.imshow(image, interpolation="nearest", **placement, **style)


def add_colour_bar(axes: Any, colour_map: Any, norm: Any, label: str) -> Any:
    """Add a colour bar for `colour_map` and `norm`, titled `label`, to the right of `axes`.

    Both ends are extended, because `compute_colour_norm` excludes the extreme values.
    """
    mappable = mpl.cm.ScalarMappable(norm, colour_map)
    bar = axes.figure.colorbar(
        mappable, axes.inset_axes((1.02, 0, 0.03, 1)), label=label, extend="both", extendfrac=0.03
    )
    if isinstance(norm, LogNorm):
        low, high = bar.ax.get_ylim()
        set_decimal_log_ticks(bar.ax.yaxis, decades_only=high / low > 100)
    return bar


def set_decimal_log_ticks(axis: Any, decades_only: bool = False) -> None:
    """Label the logarithmic `axis` in decimal notation, at 1, 2 and 5 times each power of ten, or
    at the powers alone if `decades_only`."""
    axis.set_major_locator(mpl.ticker.LogLocator(subs=(1,) if decades_only else (1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def compute_colour_norm(values: np.ndarray, log: bool = False, centred: bool = False) -> Normalize:
    """Return a colour normalisation over the central 99% of the finite `values`.

    Parameters
    ----------
    values
        The data to be coloured.
    log
        Use a logarithmic scale, and ignore values that are not positive.
    centred
        Make the range symmetric about zero.
    """
    finite = values[np.isfinite(values) & ((values > 0) | (not log))]
    low, high = np.quantile(finite, [0.005, 0.995]) if finite.size else (1.0, 2.0)
    if centred:
        low, high = -max(-low, high), max(-low, high)
    return LogNorm(low, max(high, 3 * low)) if log else Normalize(low, max(high, low + 1e-6))


def draw_values(
    axes: Any, grid: Grid, values: np.ndarray, label: str, colour_map: Any, norm: Any
) -> None:
    """Draw the raster `values` of `grid` on `axes` with `colour_map` and `norm`, and add a colour
    bar titled `label`."""
    draw_image(axes, grid, values, cmap=colour_map, norm=norm)
    add_colour_bar(axes, colour_map, norm, label)


def draw_depth(
    axes: Any, grid: Grid, depth: np.ndarray, land_mask: np.ndarray | None = None, norm: Any = None
) -> None:
    """Draw a depth raster with a hillshade from the north-west, and a colour bar.

    Parameters
    ----------
    axes
        Map axes from `create_maps`.
    grid
        Grid of `depth` and `land_mask`.
    depth
        In metres, positive down; NaN where unmapped.
    land_mask
        True for cells to draw in `LAND_COLOUR`.
    norm
        Colour normalisation. Default: computed from `depth`.
    """
    norm = norm or compute_colour_norm(depth)
    image = DEPTH_COLOUR_MAP(norm(np.ma.masked_invalid(depth)))
    if min(depth.shape) > 2 and np.isfinite(slope := np.hypot(*np.gradient(depth))).any():
        relief = -depth / (2 * np.nanquantile(slope, 0.95) + 1e-9)
        row_slope, column_slope = np.nan_to_num(np.gradient(relief))
        normal = np.stack([-column_slope, row_slope, np.ones(depth.shape)], -1)
        illumination = normal @ LightSource().direction / np.linalg.norm(normal, axis=-1)
        image[..., :3] = np.clip(image[..., :3] + 0.45 * (illumination - 0.707)[..., None], 0, 1)
    if land_mask is not None:
        image[land_mask] = to_rgba(LAND_COLOUR)
    draw_image(axes, grid, image)
    add_colour_bar(axes, DEPTH_COLOUR_MAP, norm, "Depth (m)").ax.invert_yaxis()


def draw_classes(axes: Any, grid: Grid, codes: np.ndarray, colours: Mapping[Any, str]) -> None:
    """Draw the raster `codes` of `grid` on `axes`, with a legend of each class's fraction of the
    cells. `colours` maps enumeration members to colours."""
    palette, handles = np.zeros((256, 4)), []
    for code, colour in colours.items():
        palette[code] = to_rgba(colour)
        if fraction := np.mean(codes == code):
            label = f"{code.name.lower().replace('_', ' ')} ({format_percent(fraction, 1)})"
            handles.append(Patch(fc=colour, ec="grey", label=label))
    draw_image(axes, grid, palette[codes])
    add_legend_below(axes, handles=handles)


def add_legend_below(axes: Any, **options: Any) -> None:
    """Add a two-column legend below `axes`, passing `options` to `Axes.legend`."""
    transform = mpl.transforms.offset_copy(axes.transAxes, axes.figure, y=-30, units="points")
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=transform,
        ncols=2,
        frameon=False,
        **options,
    )


def draw_points(
    axes: Any, grid: Grid, row: Any, col: Any, size: float | None = None, **style: Any
) -> Any:
    """Draw a random subsample of at most `MAX_DRAWN_POINTS` points.

    Parameters
    ----------
    axes
        Map axes from `create_maps`.
    grid
        Grid that `row` and `col` index.
    row, col
        Fractional cell indices; an integer is a cell centre.
    size
        Marker area in points². Default: inversely proportional to the point count.
    **style
        Passed to `scatter`. An array `c` has one value per point.
    """
    # Random, because a fixed stride aliases into stripes.
    subsample = np.random.default_rng(0).permutation(len(row))[:MAX_DRAWN_POINTS]
    x, y = (
        grid.west + (np.asarray(col) + 0.5) * grid.dx,
        grid.north - (np.asarray(row) + 0.5) * grid.dy,
    )
    if "c" in style:
        style["c"] = np.asarray(style["c"])[subsample]
    size = size or float(np.clip(8000 / max(len(row), 1), 1.5, 12))
    return axes.scatter(x[subsample], y[subsample], size, linewidths=0, marker="s", **style)
