"""Long jobs in short pieces, which gives threads, a progress bar and Ctrl-C at once."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from joblib import cpu_count
from joblib.parallel import get_active_backend

Item = TypeVar("Item")


def progress(items: Iterable[Item], verbose: Any, label: str, total: Any = None) -> Iterable[Item]:
    """Show a progress bar over ``items`` if ``verbose``."""
    if not verbose:
        return items
    from tqdm.auto import tqdm

    return tqdm(items, desc=label, total=total)


def blocks(count: int, size: int) -> list[slice]:
    """Cut ``range(count)`` into consecutive slices of at most ``size``.

    >>> blocks(5, 3)
    [slice(0, 3, None), slice(3, 5, None)]
    """
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def n_threads(n_jobs: int | None) -> int:
    """The threads for ``n_jobs``, or for ``joblib.parallel_config`` if that is None.

    They run in this process, so the size of a cluster has no bearing on them.
    """
    n_jobs = n_jobs or get_active_backend()[1] or 1
    return n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)


def map_threads(
    function: Callable[[Item], Any],
    items: Sequence[Item],
    n_jobs: int | None = None,
    verbose: Any = False,
    label: str = "",
) -> list[Any]:
    """Apply ``function`` to each item, in order, on ``n_jobs`` threads.

    Python sees Ctrl-C only between compiled calls, so an item should take well under a second.
    """
    if len(items) < 2 or n_threads(n_jobs) == 1:
        return [function(item) for item in progress(items, verbose, label)]
    pool = ThreadPoolExecutor(n_threads(n_jobs))
    try:
        return list(progress(pool.map(function, items), verbose, label, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)
