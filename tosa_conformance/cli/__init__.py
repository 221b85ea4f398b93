"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import logging
import os
import signal
import sys
from typing import Any

import click

from tosa_conformance.cli import hunting, inspecting, reporting, scoring, suites, verifying
from tosa_conformance.cli.progress import show_progress
from tosa_conformance.core.allocator import reuse_freed_memory
from tosa_conformance.core.errors import LOGGER, InputError
from tosa_conformance.core.redaction import Secrets
from tosa_conformance.core.version import VERSION

NO_VERDICT = 2


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tosa_conformance.formats.text import printable

        click.echo(f"Warning: {printable(record.getMessage())}", err=True)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # as in `list | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (InputError, OSError) as error:
            from tosa_conformance.formats.text import printable

            click.echo(f"Error: {printable(Secrets(sys.argv).hidden_in(str(error)))}", err=True)
        except MemoryError:
            click.echo("Error: out of memory", err=True)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception:
            # Python's own exit code, 1, would blame the backend for a fault of ours.
            sys.excepthook(*sys.exc_info())
        raise click.exceptions.Exit(NO_VERDICT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="tosa-conformance")
def commands() -> None:
    """Generate TOSA test vectors, and verify an implementation against them.

    Exit codes: 0, the gate passed; 1, the backend failed it; 2, there is no verdict.
    """


for _module in inspecting, suites, verifying, reporting, hunting, scoring:
    for _command in _module.COMMANDS:
        commands.add_command(_command)


def main() -> None:
    # Parallel work is done by processes, which BLAS threads would only compete with.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    reuse_freed_memory()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    LOGGER.addHandler(_Warnings())
    show_progress()
    atexit.register(gc.freeze)  # or Python would look for cycles in all that is left
    commands(prog_name="tosa-conformance")
