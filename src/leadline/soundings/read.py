"""Read any sources of depths into one table, on the site's datum."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from leadline.config.formats import DEPTH_FORMATS
from leadline.config.inputs import DepthSource
from leadline.core.cells import CellMeans
from leadline.core.grid import Grid, round_to_cell
from leadline.core.limits import MAX_SOUNDINGS
from leadline.errors import InputError, translate_read_errors
from leadline.formats.depths.discovery import DataFile, iter_data_files
from leadline.formats.depths.points import Points
from leadline.formats.files import decompress_to_disk, strip_compression_suffix
from leadline.formats.text.headings import find_datum
from leadline.soundings.buffer import SoundingBuffer
from leadline.soundings.consistency import (
    RasterCells,
    require_consistent_overlaps,
    require_one_datum,
    require_site_datum,
)
from leadline.soundings.reduction import reduce_points
from leadline.soundings.tides import WaterLevels
from leadline.soundings.tracks import infer_track_starts

FORMATS_BY_SUFFIX = {s: name for name, entry in DEPTH_FORMATS.items() for s in entry.suffixes}
STREAMED_FORMATS = ("table", "cm", "mgd77t", "mgd77")  # these readers decompress as they read


def read_depths(
    sources: Sequence[DepthSource],
    grid: Grid,
    tide: WaterLevels | None = None,
    sample_only: bool = False,
) -> pd.DataFrame:
    """Read one row per sounding or, for rasters and point clouds, per cell of `grid`.

    Parameters
    ----------
    sources
        Config of each source.
    grid
        The site's grid.
    tide
        The site's water levels. Default: 0 m.
    sample_only
        Stop reading a raster or point cloud at its first points inside `grid`.

    Returns
    -------
    pandas.DataFrame
        Columns `lon` and `lat` (degrees), `depth` (metres below the datum), `track`, `rejected`,
        `time` (UTC), `file` and `instrument`. Its `attrs` hold `points`, the counts of dense
        points `read` and `in_grid`; `skipped`, the files that are not depths; `empty`, those with
        no rows; `comments`, the count of comment lines among rows; `datums`, a file for each
        vertical datum that is stated and has no offset; and `water_level`, the tide at image time.
    """
    reader = _DepthReader(grid, tide or WaterLevels(), sample_only)
    for source in sources:
        reader.read_source(source)
    table = reader.buffer.build_table()
    table.attrs = reader.attrs
    require_site_datum([table])
    return table


class _DepthReader:
    """Appends sources to one buffer, and records the `attrs` of the result."""

    def __init__(self, grid: Grid, tide: WaterLevels, sample_only: bool) -> None:
        self.grid, self.tide, self.sample_only = grid, tide, sample_only
        self.buffer = SoundingBuffer()
        self.attrs: dict[str, Any] = {
            "points": {"read": 0, "in_grid": 0},
            "skipped": [],
            "empty": [],
            "comments": 0,
            "datums": {tide.datum: "the tide table"} if tide.datum else {},
            "water_level": tide.at_image,
        }
        self._rasters: list[RasterCells] = []  # of the current source
        self._datums: dict[str, str] = {}

    def read_source(self, source: DepthSource) -> None:
        start, causes = len(self.buffer), []
        self._rasters, self._datums = [], {}
        for file in iter_data_files(source.path, self.attrs["skipped"], FORMATS_BY_SUFFIX):
            file_start = len(self.buffer)
            with translate_read_errors(file.display_path, "depths"):
                try:
                    self._read_file(file, source)
                except InputError as error:
                    if len(self.buffer) > file_start or not file.is_auxiliary(error):
                        raise
                    self.attrs["skipped"].append(file.name)
                    causes.append(f" {file.name}: {error}")
        if len(self.buffer) == start:
            cause = causes[0] if causes else " Check that it is the right file."
            raise InputError(f"{source.path}: it holds no depths.{cause}")
        require_consistent_overlaps(self._rasters, self.grid.width)
        require_one_datum(self._datums, "List each datum's files as a source, with its offset.")
        if source.offset is None:
            if self._datums and (datum := find_datum(source.datum or "")):
                self._datums.setdefault(datum, "the source, by its datum key,")
            self.attrs["datums"] |= self._datums
        if source.exclude:
            self._exclude_tracks(source, start)

    def _read_file(self, file: DataFile, source: DepthSource) -> None:
        if file.path.is_file() and file.path.stat().st_size == 0:
            raise InputError("the file is empty. Download it again, or remove it.")
        suffix = strip_compression_suffix(file.path).suffix.lower()
        format_name = source.format or FORMATS_BY_SUFFIX.get(suffix, "table")
        read_batches = resolve_name(DEPTH_FORMATS[format_name].reader)
        start, track_count = len(self.buffer), len(self.buffer.get_labels("track"))
        has_tracks, is_streamed = True, format_name in STREAMED_FORMATS
        with nullcontext(file.path) if is_streamed else decompress_to_disk(file.path) as path:
            for points in self._average_dense_points(read_batches(path, source), file):
                self._append_points(points, source, file)
                has_tracks = points.track is not None
        if len(self.buffer) == start:
            self.attrs["empty"].append(file.name)
        elif has_tracks:
            self.buffer.sort_new_labels("track", start, track_count)
        else:
            self._assign_inferred_tracks(file, start)

    def _average_dense_points(self, batches: Iterator[Points], file: DataFile) -> Iterator[Points]:
        """Pass soundings through, and reduce a dense file to one batch of cell means."""
        cells, last_batch = CellMeans(self.grid), None
        for points in batches:
            if points.datum and len(points.x):
                self._datums.setdefault(points.datum, file.display_path)
            if not points.is_dense:
                yield points
            elif len(points.x):
                last_batch = points
                row, col = self.grid.locate(points.x, points.y, points.crs)
                inside_count = cells.add_points(row, col, points.depth)
                self.attrs["points"]["read"] += len(points.x)
                self.attrs["points"]["in_grid"] += inside_count
                if self.sample_only and inside_count:
                    break
        if last_batch is None:
            return
        row, col, depth = cells.compute_means()
        if not len(depth):  # one point locates a file that lies outside the grid
            yield replace(
                last_batch, x=last_batch.x[:1], y=last_batch.y[:1], depth=last_batch.depth[:1]
            )
            return
        if last_batch.instrument == "multibeam" and file.has_siblings:
            indices = round_to_cell(row) * self.grid.width + round_to_cell(col)
            self._rasters.append(RasterCells(file.display_path, indices, depth.astype(np.float32)))
        lon, lat = self.grid.get_coordinates(row, col)
        yield Points(lon, lat, depth, track=last_batch.track, instrument=last_batch.instrument)

    def _append_points(self, points: Points, source: DepthSource, file: DataFile) -> None:
        self.attrs["comments"] += points.comment_count
        if not (row_count := len(points.x)):
            return
        if len(self.buffer) + row_count > MAX_SOUNDINGS:
            raise InputError(f"it takes the site past {MAX_SOUNDINGS:,} soundings. Split the site.")
        lon, lat, depth, flags = reduce_points(points, source, self.tide)
        encode = self.buffer.encode_labels
        if points.track is None:
            track = np.zeros(1, int)  # assigned once the file is complete
        elif isinstance(points.track, str):
            track = encode("track", [points.track])
        else:
            names = points.track.dictionary_encode()
            track = encode("track", names.dictionary.to_pylist())[names.indices.to_numpy()]
        self.buffer.append_rows(
            row_count,
            lon=lon,
            lat=lat,
            depth=depth,
            track=track,
            rejected=np.select(list(flags.values()), list(encode("rejected", list(flags))), 0),
            time=np.array("NaT", "datetime64[ms]") if points.time is None else points.time,
            file=encode("file", [file.name]),
            instrument=encode("instrument", [source.instrument or points.instrument]),
        )

    def _assign_inferred_tracks(self, file: DataFile, start: int) -> None:
        lon, lat, depth = (self.buffer.get_view(name, start) for name in ("lon", "lat", "depth"))
        first_rows = infer_track_starts(lon, lat, depth)
        stem = strip_compression_suffix(Path(file.name)).with_suffix("")
        names = [f"{stem}#{number + 1}" for number in range(len(first_rows))]
        row_counts = np.diff(first_rows, append=len(lon))
        codes = self.buffer.encode_labels("track", names)
        self.buffer.get_view("track", start)[:] = np.repeat(codes, row_counts)

    def _exclude_tracks(self, source: DepthSource, start: int) -> None:
        track, rejected = (self.buffer.get_view(name, start) for name in ("track", "rejected"))
        labels = self.buffer.get_labels("track")
        names = {code: labels[code] for code in np.unique(track)}
        for excluded in source.exclude:
            codes = [
                code
                for code, name in names.items()
                if excluded.casefold() in (name.casefold(), name.rpartition("#")[0].casefold())
            ]
            if not codes:
                known = sorted(names.values())
                raise InputError(
                    f"{source.path}: exclude names '{excluded}', which is none of its tracks: "
                    f"{', '.join(known[:12])}{', ...' * (len(known) > 12)}."
                )
            reason = self.buffer.encode_labels("rejected", ["excluded"])
            rejected[np.isin(track, codes) & (rejected == 0)] = reason
