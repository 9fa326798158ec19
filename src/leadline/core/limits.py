"""Limits on input sizes and depths. docs/inputs.md documents them."""

MAX_GRAVITY_CELLS = 20_000_000
MAX_IMAGE_PIXELS = 4_000_000_000
MAX_MERGED_CELLS = 25_000_000
MAX_SOUNDINGS = 50_000_000
MAX_ARCHIVE_BYTES = 50 * 2**30
MIN_SOUNDINGS = 30
# Above this count, an optical site trains on a random subsample: more adds time, not accuracy.
MAX_TRAINING_PIXELS = 200_000
DEEPEST_OCEAN_M = 11_100.0
MAX_OPTICAL_DEPTH_M = 40.0  # the clearest water shows no bottom below this
MAX_LABELLED_DEPTH_M = 60.0  # an image cannot tell deeper water apart, so it is learned as this
