"""What a run prints: its progress and its faults. Snakemake's own detail goes to its log."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import QueueHandler
from typing import Any

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from depthbound.errors import DepthboundError, message_of


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake would print a traceback for any exception raised while it reads a Snakefile."""
    try:
        yield
    except (DepthboundError, OSError) as error:
        say(f"Error: {message_of(error)}")
        raise SystemExit(1) from None


class Screen:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._is_explained = False  # whether the latest fault has had its plain message
        settings = workflow.output_settings
        if workflow.is_main_process and not (settings.verbose or settings.printshellcmds):
            for handler in logger.handlers:
                if not isinstance(handler, logging.FileHandler | QueueHandler):
                    handler.addFilter(self._shows)

    def explain(self, fault: str) -> None:
        """Print our message for a fault, in place of Snakemake's."""
        self._is_explained = True
        say(fault)
        logger.info(fault)

    def _shows(self, record: logging.LogRecord) -> bool:
        if record.module == "api" and record.levelno < logging.WARNING:
            return False  # its remarks on its own settings
        if self._workflow.execution_settings is None or self._workflow.dryrun:
            return True  # the user has asked to see something
        if getattr(record, "event", None) == LogEvent.JOB_INFO and vars(record)["output"]:
            self._is_explained = False
            rule = self._workflow.get_rule(vars(record)["rule_name"])
            if self._workflow.is_local(rule) or self._workflow.local_exec:
                say(" ".join((rule.docstring or f"Running the rule {rule.name}").split()))
        return record.levelno >= logging.WARNING and not self._is_explained
