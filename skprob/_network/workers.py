"""Run the members' training side by side, with BLAS on one thread."""

import operator
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

_Result = TypeVar("_Result")
# A job yields the share of its work just done, at least every tenth of a second.
Job = Callable[[], Generator[float, None, _Result]]
Progress = Callable[[float], Any]

_controller = cache(ThreadpoolController)
_lock = threading.Lock()
_limits: list[Any] = []  # the one limit in force, once for each block that relies on it


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads slow small products. Its limit is process-wide, so blocks share one."""
    with _lock:
        _limits.append(_limits[0] if _limits else _controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


@dataclass(frozen=True)
class Workers:
    """Those who run a task's jobs, and report the share of the task that is done."""

    n_jobs: int | None
    progress: Progress = float

    @classmethod
    @contextmanager
    def at_work(cls, n_jobs: int | None, verbose: int) -> Iterator["Workers"]:
        """Workers who, if `verbose`, move one progress bar."""
        if not verbose:
            yield cls(n_jobs)
            return
        from tqdm.auto import tqdm  # In a notebook, importing it takes time and may warn.

        layout = "{l_bar}{bar}| [{elapsed}<{remaining}]"
        with tqdm(desc="Training", total=1.0, bar_format=layout) as bar:
            yield cls(n_jobs, lambda share: bar.update(min(share, 1 - bar.n)))
            bar.update(1 - bar.n)

    def part(self, share: float) -> "Workers":
        """The same, on a task that is `share` of the whole."""
        return Workers(self.n_jobs, lambda done: self.progress(share * done))

    def run(self, jobs: Sequence[Job[_Result]]) -> list[_Result]:
        """Run the jobs on threads, or on the workers of a joblib backend that the user chose."""
        n_workers = min(effective_n_jobs(self.n_jobs), len(jobs))
        backend, _ = get_active_backend(prefer="threads")
        if n_workers > 1 and not getattr(backend, "uses_threads", False):
            results = Parallel(self.n_jobs, max_nbytes=None)(delayed(_finish)(job) for job in jobs)
            self.progress(1)
            return list(results)
        progress = self.part(1 / max(len(jobs), 1)).progress
        if n_workers > 1:
            return _take_turns(jobs, n_workers, progress)
        return [_finish(job, progress) for job in jobs]


def on_threads(calls: Sequence[Callable[[], _Result]], n_jobs: int | None) -> list[_Result]:
    """The results of short calls. After an error or Ctrl-C, no more of them start."""
    if len(calls) == 1:
        return [calls[0]()]
    n_threads = effective_n_jobs(n_jobs)
    with one_blas_thread(), ThreadPoolExecutor(n_threads) as pool:
        return list((pool.map if n_threads > 1 else map)(operator.call, calls))


def _finish(job: Job[_Result], progress: Progress = float) -> _Result:
    run = job()
    with one_blas_thread():
        while True:
            try:
                progress(next(run))
            except StopIteration as end:
                return end.value


def _take_turns(jobs: Sequence[Job[_Result]], n_threads: int, progress: Progress) -> list[_Result]:
    """Threads advance whichever job has waited longest, so five jobs keep two threads busy."""
    waiting = deque(enumerate(job() for job in jobs))
    results, stop, lock = {}, threading.Event(), threading.Lock()

    def work() -> None:
        while not stop.is_set():
            with lock:
                if not waiting:
                    return
                number, run = waiting.popleft()
            try:
                share = next(run)
            except StopIteration as end:
                results[number] = end.value
            else:
                with lock:
                    waiting.append((number, run))
                    progress(share)

    with one_blas_thread(), ThreadPoolExecutor(n_threads) as pool:
        try:
            for future in as_completed([pool.submit(work) for _ in range(n_threads)]):
                future.result()
        finally:
            stop.set()
    return [results[number] for number in range(len(jobs))]
