"""Start or join a Dask cluster, and run the tasks of one step on it."""

from __future__ import annotations

import logging
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from movecleaner.errors import InputError, MovecleanerWarning
from movecleaner.tracks.parallel import Progress

if TYPE_CHECKING:
    from distributed import Client

Task: TypeAlias = Callable[..., Any]
WORKER_BYTES = 2_000_000_000  # The least that each local worker gets by default.
N_STEPS = 4  # Cutting, reading, dealing and cleaning.
# Ctrl-C reaches the workers too. The client closes them, without a traceback from each.
IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"

logger = logging.getLogger("movecleaner")


class Cluster:
    """The workers of a run."""

    def __init__(self, client: Client, progress: Progress | None) -> None:
        self.client, self.progress, self.steps_done = client, progress, 0

    def check(self, folder: Path) -> None:
        """Raise unless every worker has this movecleaner, and can write to `folder`."""
        try:
            versions = set(self.client.run(version, "movecleaner").values())
        except PackageNotFoundError:
            versions = {"none"}
        if others := versions - {ours := version("movecleaner")}:
            raise InputError(
                f"This is movecleaner {ours}, but a worker has {others.pop()}. "
                "Install the same version on all."
            )
        if not all(self.client.run(os.access, folder, os.W_OK).values()):
            raise InputError(
                f"A worker cannot write to {folder.parent}. Choose an output on a disk that all "
                "workers share, and run them under your own account."
            )

    def task_bytes(self) -> int:
        """Return the memory that one task can count on, on any worker."""
        from distributed.system import MEMORY_LIMIT

        self.client.wait_for_workers(1)  # The only one may be restarting.
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        return min((w["memory_limit"] or MEMORY_LIMIT) // w["nthreads"] for w in workers)

    def run(
        self, tasks: Sequence[Task], partitions: Sequence[Any] = (), is_step: bool = True
    ) -> list[Any]:
        """Return each task's result, in order. A task is given its partition, if there are any."""
        from dask import delayed
        from distributed import KilledWorker, as_completed

        call = delayed(_call, pure=False)
        futures = self.client.compute(
            [call(task, *partitions[place : place + 1]) for place, task in enumerate(tasks)]
        )
        results, warned = {}, {}
        try:
            for future in as_completed(futures, loop=self.client.loop):
                results[future.key], warned[future.key] = future.result()
                future.release()  # Or Dask would work it out again if its worker died.
                if self.progress and is_step:
                    share = len(results) / len(futures)
                    self.progress(int(100 * (self.steps_done + share)), 100 * N_STEPS)
        except KilledWorker as error:
            raise InputError(
                "Several workers died at the same task, most likely for lack of memory. Give each "
                "more: on one machine, start fewer with n_jobs= (--jobs)."
            ) from error
        finally:
            for future in futures:
                future.release()
        self.steps_done += is_step
        for text, kind in dict.fromkeys(one for future in futures for one in warned[future.key]):
            warnings.warn(text, kind, stacklevel=2)
        return [results[future.key] for future in futures]


@contextmanager
def connect(scheduler: str | Client | None, n_jobs: int | None) -> Iterator[Client]:
    """Yield a client. What is started here is closed afterwards, and nothing else."""
    from distributed import Client

    if scheduler is not None and n_jobs is not None:
        raise InputError(
            "n_jobs= (--jobs) counts local workers, and a scheduler has its own. Give only one."
        )
    with ExitStack() as started:
        if isinstance(scheduler, Client):
            client = scheduler
        else:
            address = scheduler or started.enter_context(local_cluster(n_jobs))
            try:
                client = started.enter_context(Client(address, set_as_default=False))
            except (OSError, ValueError, TypeError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {scheduler!r}. Give the address that it "
                    "printed when it started, such as tcp://127.0.0.1:8786."
                ) from error
        if not client.nthreads():
            logger.info("Waiting for the scheduler's first worker.")
            client.wait_for_workers(1)
        yield client


@contextmanager
def local_cluster(
    n_jobs: int | None = None, worker_bytes: int | None = None, locked: bool = True
) -> Iterator[Any]:
    """Yield worker processes that share this machine's memory, and that no other can reach.

    If `locked`, throwaway TLS keys shut out the machine's other accounts too.
    """
    import dask
    from dask.system import CPU_COUNT
    from distributed import LocalCluster
    from distributed.system import MEMORY_LIMIT

    if n_jobs is None:
        n_jobs = max(min(CPU_COUNT, MEMORY_LIMIT // WORKER_BYTES), 1)
    if not isinstance(n_jobs, int) or n_jobs == 0 or n_jobs < -1:
        raise InputError(f"n_jobs is {n_jobs!r}. Give a number of workers, or -1 for every core.")
    n_workers = CPU_COUNT if n_jobs == -1 else n_jobs
    # Even without a dashboard, Dask would serve pages of logs and tasks.
    no_pages = {f"distributed.{node}.http.routes": () for node in ("scheduler", "worker")}
    # Dask pauses a full worker until it has spilled data to disk. Ours have none to spill.
    no_pause = {f"distributed.worker.memory.{act}": False for act in ("target", "spill", "pause")}
    with (
        dask.config.set(no_pages | no_pause | {"distributed.worker.profile.enabled": False}),
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            memory_limit=worker_bytes or MEMORY_LIMIT // n_workers,
            host="127.0.0.1",
            security=locked or None,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            preload=[IGNORE_CTRL_C],
            silence_logs=logging.CRITICAL,  # A task's error is raised here, and need not be shown.
        ) as cluster,
    ):
        yield cluster


def _call(task: Task, *partition: Any) -> tuple[Any, list[tuple[str, type[Warning]]]]:
    """Run a task, and return its warnings. Its log is dropped: the client logs the whole run."""
    with ExitStack() as task_end, warnings.catch_warnings(record=True) as caught:
        logger.addFilter(errors_only := lambda record: record.levelno >= logging.ERROR)
        task_end.callback(logger.removeFilter, errors_only)
        warnings.simplefilter("always", MovecleanerWarning)
        return task(*partition), [(str(one.message), one.category) for one in caught]
