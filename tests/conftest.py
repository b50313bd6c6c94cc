"""Fixtures for every test."""

import gc
import logging
import signal
import sys

import pytest
from click.testing import CliRunner
from hypothesis import settings

from benchmarks.shared import SHARED
from ripelight.cli import main

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def process_state():
    """Undo what a command or an unclosed station sets for the whole process, so that order cannot matter."""
    levels = {logger: logger.level for logger in map(logging.getLogger, ("", "ripelight"))}
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    switch_s = sys.getswitchinterval()
    yield
    for logger, level in levels.items():
        logger.setLevel(level)
    for number, handler in handlers.items():
        signal.signal(number, handler)
    sys.setswitchinterval(switch_s)
    gc.unfreeze()


@pytest.fixture(scope="session")
def shared():
    """The folder of measured data and sample files."""
    if not (SHARED / "data").is_dir():
        pytest.skip(f"no measured data at {SHARED}; set RIPELIGHT_SHARED")
    return SHARED


@pytest.fixture(scope="session")
def cli():
    """Run a `ripelight` command in this process, and check its exit status."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
