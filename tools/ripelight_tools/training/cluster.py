"""Where joblib's work runs: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from ripelight.errors import InputError

CONNECT_SECONDS = 10


@contextmanager
def one_thread() -> Iterator[None]:
    """One BLAS thread a fit gives the same bits on any number of cores, here or on a cluster.

    It is also faster for small products, and on a busy machine, where BLAS's threads spin for each other.
    """
    from threadpoolctl import threadpool_limits  # late, as it sets an environment variable

    with threadpool_limits(1):
        yield


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Send each `joblib.Parallel` in the block to the scheduler at `address`; with None, change nothing."""
    if address is None:
        yield
        return
    from distributed import Client
    from joblib import parallel_config

    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster {address}: no Dask scheduler answers there ({error})") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"--cluster {address}: no workers; start one with `dask worker {address}`"
            ) from error
        with parallel_config(backend="dask"):
            yield
