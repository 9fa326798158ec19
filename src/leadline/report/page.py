"""The parts of a page, and their rendering by the template, which escapes all text."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from leadline import __version__
from leadline.config.paths import abbreviate_home


class Picture:
    """A matplotlib figure, rendered: maps as JPEG, and plots, which have sharp lines, as PNG."""

    def __init__(self, figure: Any, caption: str) -> None:
        """Encode `figure` as a data URI, to be shown above `caption`."""
        has_raster = any(axes.images for axes in figure.axes)
        image_format, options = (
            ("jpeg", {"quality": 90}) if has_raster else ("png", {"compress_level": 3})
        )
        bounding_box = None if figure.get_layout_engine() else figure.get_tightbbox().padded(0.1)
        figure.savefig(
            buffer := io.BytesIO(),
            format=image_format,
            pil_kwargs=options,
            bbox_inches=bounding_box,
        )
        self.uri = (
            f"data:image/{image_format};base64,{base64.b64encode(buffer.getvalue()).decode()}"
        )
        self.caption = caption


@dataclass(frozen=True)
class Link:
    """A hyperlink to `href` in a table cell."""

    text: str
    href: str


@dataclass(frozen=True)
class Table:
    """A table with the HTML id `name`. Its first `labels` columns are text, the rest numeric."""

    caption: str
    header: list[str]
    rows: list[list[Any]]
    labels: int = 1
    name: str = ""


@dataclass(frozen=True)
class Bullets:
    """An unordered list of `items`, highlighted if `warning`."""

    items: list[str]
    warning: bool = False


@dataclass(frozen=True)
class Listing:
    """Preformatted `text` in a collapsible element titled `summary`."""

    summary: str
    text: str


@dataclass
class Section:
    """A titled sequence of `parts`. Each is an instance of a class above, a paragraph as a string,
    or a callable that returns a part or a list of parts."""

    title: str
    parts: list[Any]


def format_metres(value: float) -> str:
    """Format `value`, in metres, with 2 decimals below 10, 1 below 100, else none; NaN as a dash.

    >>> [format_metres(v) for v in (0.4567, 12.34, 1234.5)]
    ['0.46', '12.3', '1,234']
    """
    return (
        "–"
        if value != value
        else f"{value:z,.{2 if abs(value) < 10 else 1 if abs(value) < 100 else 0}f}"
    )


def format_percent(fraction: float, digits: int = 0) -> str:
    """Format `fraction` as a percentage with `digits` decimals, never rounding it down to zero.

    >>> [format_percent(fraction, 1) for fraction in (0, 0.0001, 0.5)]
    ['0.0%', '<0.1%', '50.0%']
    """
    if 0 < fraction < (resolution := 10 ** -(digits + 2)) / 2:
        return f"<{resolution:.{digits}%}"
    return "–" if fraction != fraction else f"{fraction:.{digits}%}"


def _redact_home_directory(value: Any) -> Any:
    is_text = isinstance(value, str) and not value.startswith("data:")
    return abbreviate_home(value) if is_text else value


def write_page(path: Path | str, title: str, subtitle: str, sections: list[Section]) -> None:
    """Write `sections` to `path` as a self-contained HTML page under `title` and `subtitle`."""
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_redact_home_directory,
    )
    environment.filters["kind"] = lambda part: type(part).__name__

    def render_parts(section: Section) -> Section:
        parts = (part() if callable(part) else part for part in section.parts)
        return Section(
            section.title, [p for x in parts for p in (x if isinstance(x, list) else [x])]
        )

    context = {"title": title, "subtitle": subtitle, "sections": list(map(render_parts, sections))}
    text = environment.get_template("page.html").render(context, version=__version__)
    Path(path).write_text(text, "utf-8")
