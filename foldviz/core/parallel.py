"""Independent jobs, run here or on other machines through joblib."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from foldviz.core.errors import InputError, needing


def each_result[T](work: Callable[..., T], jobs: Sequence[tuple[Any, ...]]) -> Iterator[T]:
    """Results as they finish. Jobs run one by one unless `joblib.parallel_config` says
    otherwise."""
    import joblib

    backend, workers = joblib.parallel.get_active_backend()
    if workers in (None, 1) and backend.default_n_jobs == 1:
        return (work(*job) for job in jobs)  # in this thread, so that progress and Cancel work
    streaming = "generator_unordered" if backend.supports_return_generator else "list"
    return iter(
        joblib.Parallel(return_as=streaming, batch_size=1)(
            joblib.delayed(work)(*job) for job in jobs
        )
    )


@contextmanager
def spread_over(jobs: int = 1, scheduler: str | None = None) -> Iterator[None]:
    """Within this, audits and sweeps use `jobs` local processes, or a Dask cluster."""
    if jobs == 1 and scheduler is None:
        yield
        return
    import joblib

    if scheduler is None:
        with joblib.parallel_config(n_jobs=jobs):
            yield
        return
    with needing("dask[distributed]", "A scheduler"):
        from distributed import Client
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}.") from error
    with client, joblib.parallel_config(backend="dask", n_jobs=-1):
        yield
