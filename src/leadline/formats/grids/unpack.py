"""Resolve a path to one uncompressed grid file and its format."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from leadline.config.formats import GRID_FORMATS
from leadline.errors import InputError
from leadline.formats.files import (
    decompress_to_disk,
    expand_path,
    extract_archive,
    is_archive,
    strip_compression_suffix,
)
from leadline.formats.grids.selection import drop_ancillary_names

FORMAT_NAMES = {suffix: name for name, entry in GRID_FORMATS.items() for suffix in entry.suffixes}


@contextmanager
def unpack_grid(files: list[Path]) -> Iterator[tuple[Path, str]]:
    """Yield the path of a grid, unpacked to a temporary directory if needed, and its format.

    Parameters
    ----------
    files
        One grid with any documentation and ancillary grids, or one archive of those.
    """
    with ExitStack() as stack:
        if len(files) == 1 and is_archive(files[0]):
            files = expand_path(str(stack.enter_context(extract_archive(files[0]))))
        path, format_name = _select_grid_file(files)
        yield stack.enter_context(decompress_to_disk(path)), format_name


def _get_format_name(path: Path) -> str | None:
    name = strip_compression_suffix(path).name
    unversioned = re.sub(r"(\.\d+)+$", "", name)  # SIO's grav.img.23.1
    return FORMAT_NAMES.get(Path(unversioned).suffix.lower())


def _select_grid_file(files: list[Path]) -> tuple[Path, str]:
    grids = [(path, name) for path in files if (name := _get_format_name(path))]
    if not grids:
        raise InputError(f"the name of a grid must end in {', '.join(FORMAT_NAMES)}.")
    grids = [(path, name) for path, name in grids if name != "text"] or grids
    names = drop_ancillary_names([path.name for path, _ in grids])
    if len(names) != 1:
        examples = ", ".join(path.name for path, _ in grids[:3])
        raise InputError(
            f"it holds {len(grids)} grids, such as {examples}. Set path to one of them, or join "
            "tiles with gdalbuildvrt."
        )
    return next(grid for grid in grids if grid[0].name == names[0])
