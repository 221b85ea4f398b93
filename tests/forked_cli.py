"""Runs the command line in a new process that has its imports done already.

The tests start it hundreds of times, and importing is half the cost of a short run.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_MODULES = ("cli", "workflows.run_setup", "workflows.verify")
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([*(f"tosa_conformance.{name}" for name in _MODULES), "jsonschema"])


def _main(words, cwd, environment, files):
    from tosa_conformance.cli import main

    multiprocessing.set_start_method(None, force=True)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(files, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    sys.argv = ["tosa-conformance", *words]
    main()


def run_forked(words, cwd, timeout):
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "stdout"), Path(folder, "stderr")
        arguments = words, Path(cwd or "").absolute(), dict(os.environ), files
        process = _CONTEXT.Process(target=_main, args=arguments)
        process.start()
        process.join(timeout)
        process.kill()
        process.join()
        return subprocess.CompletedProcess(words, process.exitcode, *map(Path.read_text, files))
