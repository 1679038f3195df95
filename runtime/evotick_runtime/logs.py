"""Structured log lines on the standard `evotick` logger. Warnings reach stderr with no set-up."""

import logging

import structlog

_logger = logging.getLogger("evotick")

log: structlog.stdlib.BoundLogger = structlog.wrap_logger(
    _logger,
    wrapper_class=structlog.stdlib.BoundLogger,
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="%H:%M:%S", utc=False),
        structlog.dev.ConsoleRenderer(colors=False, sort_keys=False),
    ],
)


def show_progress() -> None:
    """Send progress to stderr as well as warnings."""
    logging.basicConfig(format="%(message)s")
    _logger.setLevel(logging.INFO)
