"""Running jobs so that one that fails, or takes its worker down, costs only itself."""

import errno
import traceback
from collections.abc import Callable, Iterator

Launch = Callable[[list[str]], None]  # runs the jobs with these ids, and waits for them
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO)


def is_disk_fault(error: BaseException) -> bool:
    """A full or broken disk is no fault of the job's. It stops the run, and resuming tries the job again."""
    return isinstance(error, OSError) and error.errno in _DISK_FAULTS


def launch_all(launch: Launch, jobs: list[str], finished: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """Launch the unfinished jobs. Yield each one that dies even when it runs alone, with the launcher's traceback.

    A dead worker takes its siblings with it. Halving what is missing finds the culprit, and keeps the rest parallel.
    """
    if not (jobs := [job for job in jobs if not finished(job)]):
        return
    reason = "The job ended without a result."
    try:
        launch(jobs)
    except Exception as error:
        if is_disk_fault(error):
            raise
        reason = traceback.format_exc()
    missing = [job for job in jobs if not finished(job)]
    if len(jobs) == 1:
        yield from ((job, reason) for job in missing)
    else:
        for half in (missing[: len(missing) // 2], missing[len(missing) // 2 :]):
            yield from launch_all(launch, half, finished)
