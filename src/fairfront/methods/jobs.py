"""What a job leaves in the run's folder, so that one that fails costs only itself."""

import errno
from pathlib import Path

from fairfront.files import write_json
from fairfront.front.run import Folder

_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO)


def is_disk_fault(error: BaseException) -> bool:
    """A full or broken disk is no fault of the job's. It stops the run, and resuming tries the job again."""
    return isinstance(error, OSError) and error.errno in _DISK_FAULTS


def result_path(folder: Folder, job: str) -> Path:
    return folder.path / "jobs" / job / "result.json"


def record_failure(folder: Folder, job: str, traceback: str) -> None:
    write_json(result_path(folder, job), {"id": job, "error": traceback})
