"""Multi-scale pixel features: log reflectance, smoothed over water only, at six scales.

A Gaussian pyramid costs a third more than one small blur. Its levels are aligned to the scene's
grid, so a pixel's features do not depend on the window that is read.
"""

import numpy as np
from rasterio.windows import Window

from leadline.core.quality import Quality
from leadline.kernels.jit import compile_inline, compile_kernel
from leadline.kernels.simd import LANE_COUNT, load_vector, store_vector

LEVEL_COUNT = 5  # σ of about 1, 2, 4, 9 and 18 pixels, in addition to the unsmoothed pixel
ALIGNMENT_PIXELS = 2 ** (LEVEL_COUNT - 1)
HALO_PIXELS = 6 * ALIGNMENT_PIXELS
# asinh(Rrs / NOISE_RRS) approximates a logarithm but is finite where noise makes Rrs ≤ 0.
NOISE_RRS = 0.002
EXTRA_CHANNEL_COUNT = 3  # channels after the bands: water, land and texture
WATER, LAND = int(Quality.MAPPED), int(Quality.LAND)


def add_halo(window: Window) -> Window:
    """Return the window to read: aligned to the coarsest level and padded by `HALO_PIXELS`.

    Parameters
    ----------
    window
        Pixels of the scene's grid whose features are needed.
    """
    (top, bottom), (left, right) = (
        (start // ALIGNMENT_PIXELS, -(-stop // ALIGNMENT_PIXELS))
        for start, stop in window.toranges()
    )
    size = (
        (right - left) * ALIGNMENT_PIXELS + 2 * HALO_PIXELS,
        (bottom - top) * ALIGNMENT_PIXELS + 2 * HALO_PIXELS,
    )
    return Window(
        left * ALIGNMENT_PIXELS - HALO_PIXELS, top * ALIGNMENT_PIXELS - HALO_PIXELS, *size
    )


def name_features(features: np.ndarray, band_count: int) -> dict[str, np.ndarray]:
    """Return the output of `Pyramid.extract_features` as named variables, which are views of it.

    Parameters
    ----------
    features
        Shape (pixel, feature).
    band_count
        Number of spectral bands.
    """
    return {
        "neighbourhood": features,
        "colour": features[:, : 2 * band_count],  # the pixel, and σ of 1 pixel
        "smoothed_green": features[:, 3 * band_count + 5],  # σ of 4 pixels
        "land_fraction": features[:, -4],
        "roughness": features[:, -1],
    }


def compute_log_reflectance(rrs: np.ndarray) -> np.ndarray:
    """Return asinh(rrs / `NOISE_RRS`).

    Parameters
    ----------
    rrs
        Remote-sensing reflectance in 1/sr.
    """
    scaled = rrs * np.float32(1 / NOISE_RRS)
    return np.log(scaled + np.sqrt(scaled * scaled + 1))


class Pyramid:
    """Gaussian pyramid of a window from `add_halo`.

    Levels have shape (row, column, channel). The first two are at full resolution.

    Parameters
    ----------
    rrs
        Remote-sensing reflectance in 1/sr, shape (band, row, column), starting with blue, green,
        red and NIR.
    quality
        Pixel classes, shape (row, column). Only `WATER` and `LAND` pixels contribute.
    """

    def __init__(self, rrs: np.ndarray, quality: np.ndarray) -> None:
        self.band_count = band_count = len(rrs)
        assert band_count + 4 <= LANE_COUNT, (
            f"{band_count} bands + 4 exceed {LANE_COUNT} SIMD lanes"
        )
        self.pixels = np.zeros((*quality.shape, band_count + EXTRA_CHANNEL_COUNT), np.float32)
        for top in range(0, len(quality), 32):  # 32-row strips fit in the CPU cache
            rows = slice(top, top + 32)
            _fill_channels(compute_log_reflectance(rrs[:, rows]), quality[rows], self.pixels[rows])
        self.smoothed = _blur_binomial(self.pixels, np.zeros(self.pixels.shape, np.float32))
        level, coarse_levels = _downsample_with_texture(self.pixels, self.smoothed), []
        for _ in range(1, LEVEL_COUNT):
            level = _blur_binomial(level, np.zeros(level.shape, np.float32))
            coarse_levels.append(_normalise_level(level))
            level = np.ascontiguousarray(level[::2, ::2])
        self.coarse_levels = tuple(coarse_levels)

    def extract_features(self, row: np.ndarray, col: np.ndarray) -> np.ndarray:
        """Return the features of water pixels, shape (pixel, feature), from fine to coarse.

        Parameters
        ----------
        row, col
            Integer pixel indices within the pyramid's window, outside its halo.
        """
        feature_count = 2 * self.band_count + (LEVEL_COUNT - 1) * (self.band_count + 4)
        out = np.empty((len(row) + 1, feature_count), np.float32)
        _gather_features(self.pixels, self.smoothed, self.coarse_levels, row, col, out)
        return out[:-1]


def _normalise_level(level: np.ndarray) -> np.ndarray:
    """Convert water-weighted sums to features.

    The channels are the band means, the land fraction, and the logarithms of three roughness
    measures: the squared gradients of the blue/green ratio and of green, and the texture.
    """
    out = np.zeros((*level.shape[:2], level.shape[2] + 1), np.float32)
    roughness = np.full((3, *level.shape[:2]), 1e-5, np.float32)
    _divide_by_water_weight(level, out, roughness)
    out[..., -3:] = (np.log(roughness) * np.float32(0.1)).transpose(1, 2, 0)
    return out


@compile_kernel
def _divide_by_water_weight(level: np.ndarray, out: np.ndarray, roughness: np.ndarray) -> None:
    height, width, band_count = level.shape[0], level.shape[1], level.shape[2] - EXTRA_CHANNEL_COUNT
    for i in range(height - 1):  # the last row is halo, and absorbs the overrun of `store_vector`
        for j in range(width):
            water_weight = level[i, j, band_count] + np.float32(1e-6)
            land_weight = level[i, j, band_count + 1]
            inverse_weight, pixel_index = np.float32(1) / water_weight, i * width + j
            store_vector(
                out,
                pixel_index * out.shape[2],
                load_vector(level, pixel_index * level.shape[2]) * inverse_weight,
            )
            out[i, j, band_count] = land_weight / (water_weight + land_weight)
            roughness[2, i, j] += level[i, j, band_count + 2] * inverse_weight
    for band in range(2):
        for i in range(1, height - 1):
            for j in range(1, width - 1):
                row_difference = out[i + 1, j, band] - out[i - 1, j, band]
                col_difference = out[i, j + 1, band] - out[i, j - 1, band]
                roughness[band, i, j] += (
                    row_difference * row_difference
                    + col_difference * col_difference
                    + np.float32(2e-4)
                )


@compile_kernel
def _fill_channels(log_reflectance: np.ndarray, quality: np.ndarray, out: np.ndarray) -> None:
    """Write green, NIR, the other bands' log ratios to green, and the water and land masks."""
    band_count = len(log_reflectance)
    for i in range(quality.shape[0]):
        for j in range(quality.shape[1]):
            if quality[i, j] == WATER:
                for band in range(band_count):
                    out[i, j, band] = log_reflectance[band, i, j] - (
                        0 if band == 1 or band == 3 else log_reflectance[1, i, j]
                    )
                out[i, j, band_count] = 1
            elif quality[i, j] == LAND:
                out[i, j, band_count + 1] = 1


@compile_kernel
def _blur_binomial(image: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Apply the filter (1, 4, 6, 4, 1) along both axes, skipping two halo cells at each edge."""
    height, width, channel_count = image.shape
    flat = image.reshape(height, width * channel_count)
    row_buffer = np.empty(width * channel_count, np.float32)
    four, six, normalisation = np.float32(4), np.float32(6), np.float32(1 / 256)
    for i in range(2, height - 2):
        a, b, c, d, e = flat[i - 2], flat[i - 1], flat[i], flat[i + 1], flat[i + 2]
        for j in range(width * channel_count):
            row_buffer[j] = a[j] + e[j] + four * (b[j] + d[j]) + six * c[j]
        a = row_buffer
        b = row_buffer[channel_count:]
        c = row_buffer[2 * channel_count :]
        d = row_buffer[3 * channel_count :]
        e = row_buffer[4 * channel_count :]
        out_row = out[i].reshape(width * channel_count)[2 * channel_count :]
        for j in range((width - 4) * channel_count):
            out_row[j] = (a[j] + e[j] + four * (b[j] + d[j]) + six * c[j]) * normalisation
    return out


@compile_kernel
def _downsample_with_texture(pixels: np.ndarray, smoothed: np.ndarray) -> np.ndarray:
    """Downsample `smoothed` by 2; the last channel gets green's squared deviation from it."""
    out = smoothed[::2, ::2].copy()
    water_channel = pixels.shape[2] - EXTRA_CHANNEL_COUNT
    for i in range(2, pixels.shape[0] - 2):
        for j in range(2, pixels.shape[1] - 2):
            if pixels[i, j, water_channel]:
                deviation = pixels[i, j, 1] - smoothed[i, j, 1] / smoothed[i, j, water_channel]
                out[i >> 1, j >> 1, water_channel + 2] += np.float32(0.25) * deviation * deviation
    return out


@compile_kernel
def _gather_features(
    pixels: np.ndarray,
    smoothed: np.ndarray,
    coarse_levels: tuple[np.ndarray, ...],
    row: np.ndarray,
    col: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the features of the pixels at `row` and `col` to `out`.

    Each `store_vector` overruns its channels, into elements that the next store overwrites or
    into the padding row of `out`.
    """
    band_count, feature_count = pixels.shape[2] - EXTRA_CHANNEL_COUNT, out.shape[1]
    for n in range(len(row)):
        offset = (row[n] * pixels.shape[1] + col[n]) * pixels.shape[2]
        inverse_weight = np.float32(1) / (smoothed[row[n], col[n], band_count] + np.float32(1e-6))
        store_vector(out, n * feature_count, load_vector(pixels, offset))
        store_vector(
            out, n * feature_count + band_count, load_vector(smoothed, offset) * inverse_weight
        )
        out_offset = n * feature_count + 2 * band_count
        out_offset = _interpolate_level(coarse_levels[0], 1, row[n], col[n], out, out_offset)
        out_offset = _interpolate_level(coarse_levels[1], 2, row[n], col[n], out, out_offset)
        out_offset = _interpolate_level(coarse_levels[2], 3, row[n], col[n], out, out_offset)
        _interpolate_level(coarse_levels[3], 4, row[n], col[n], out, out_offset)


@compile_inline
def _interpolate_level(
    level: np.ndarray, shift: int, row: int, col: int, out: np.ndarray, out_offset: int
) -> int:
    """Interpolate a level with a step of 2^shift pixels into `out`; return the next offset."""
    channel_count, inverse_step = level.shape[2], np.float32(1 / (1 << shift))
    row_stride, offset = (
        level.shape[1] * channel_count,
        ((row >> shift) * level.shape[1] + (col >> shift)) * channel_count,
    )
    v = np.float32(row & (1 << shift) - 1) * inverse_step
    h = np.float32(col & (1 << shift) - 1) * inverse_step
    above, below = load_vector(level, offset), load_vector(level, offset + row_stride)
    above += h * (load_vector(level, offset + channel_count) - above)
    below += h * (load_vector(level, offset + row_stride + channel_count) - below)
    store_vector(out, out_offset, above + v * (below - above))
    return out_offset + channel_count
