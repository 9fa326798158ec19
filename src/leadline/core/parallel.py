"""Spread work over a job's threads. The compiled kernels, GDAL and torch release the GIL."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits
from tqdm import tqdm

_thread_count = os.process_cpu_count() or 1
_worker_state = threading.local()


def set_thread_count(count: int) -> None:
    """Use `count` threads from now on. BLAS and torch get one, as they run inside those."""
    global _thread_count
    _thread_count = count
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    os.environ["RAYON_NUM_THREADS"] = os.environ["GDAL_NUM_THREADS"] = str(count)
    threadpool_limits(1)
    if torch := sys.modules.get("torch"):  # otherwise it reads the variables when it is imported
        torch.set_num_threads(1)


def get_thread_count() -> int:
    """Return how many threads the caller may use: one inside `map_in_threads`."""
    return 1 if getattr(_worker_state, "is_worker", False) else _thread_count


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], progress_unit: str | None = None
) -> Iterator[Result]:
    """Apply `function` to `items` in order, with few results in memory at a time.

    With a `progress_unit`, such as "windows", a run of over ten seconds shows its progress.
    """
    items = list(items)
    results = _iter_results(function, items)
    if progress_unit is None:
        return results
    return iter(tqdm(results, total=len(items), unit=f" {progress_unit}", delay=10, mininterval=5))


def map_in_chunks[Result](
    function: Callable[[slice], Result], count: int, chunk_size: int
) -> list[Result]:
    """Call `function` on slices of `chunk_size` that cover `count` items; once if `count` is 0."""
    starts = range(0, max(count, 1), chunk_size)
    return list(map_in_threads(function, (slice(s, min(s + chunk_size, count)) for s in starts)))


def _iter_results[Item, Result](
    function: Callable[[Item], Result], items: list[Item]
) -> Iterator[Result]:
    if (count := min(get_thread_count(), len(items))) <= 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(count, initializer=_initialise_worker) as pool:
        yield from pool.map(function, items, buffersize=2 * count)


def _initialise_worker() -> None:
    _worker_state.is_worker = True
