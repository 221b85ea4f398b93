import os


def pytest_configure(config):
    """Under xdist each worker keeps to one core, so a command starts one process and not many."""
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    if worker and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[int(worker.removeprefix("gw")) % len(cores)]])
