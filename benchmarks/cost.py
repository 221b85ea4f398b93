"""What a command costs. Times are CPU seconds, user and system, with child processes counted."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tosa_conformance.verifier.workers.strays import adopt_orphans

SCRIPTS = Path(sys.executable).parent
OURS = (sys.executable, "-m", "tosa_conformance")


class Cost(NamedTuple):
    cpu: float
    megabytes: float  # the peak of the largest process, which starts from this one's


def cost(*words, cwd=None, check=True, **variables):
    adopt_orphans()
    environment = {**os.environ, "PATH": f"{SCRIPTS}:{os.environ['PATH']}", **variables}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, words)), cwd=cwd, env=environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    usages = [usage]
    with suppress(ChildProcessError):
        while True:  # the verifier kills a backend's process, and leaves it to us
            usages.append(os.wait4(-1, 0)[2])
    process.returncode = os.waitstatus_to_exitcode(status)
    if check and process.returncode:
        sys.exit(f"{words} failed with exit code {process.returncode}")
    cpu = sum(each.ru_utime + each.ru_stime for each in usages)
    return Cost(cpu, max(each.ru_maxrss for each in usages) * 1024 / 1e6)


def megabytes(folder, pattern="*"):
    return sum(path.stat().st_size for path in folder.rglob(pattern) if path.is_file()) / 1e6
