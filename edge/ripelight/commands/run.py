import logging
import os
from pathlib import Path

import click

from ripelight.commands._device import config_argument

log = logging.getLogger(__name__)


@click.command()
@config_argument
def command(config: Path) -> None:
    """Run the device that a configuration describes.

    \b
    ripelight run /etc/ripelight/config.toml
    """
    # One spectrum is too small to share out, and BLAS's idle threads spin on cores that the gates need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    from ripelight.clock import Clock
    from ripelight.daemon.config import load_config
    from ripelight.daemon.running import foreground, serve
    from ripelight.daemon.wiring import Daemon

    settings = load_config(config)
    with foreground(), Daemon(settings, Clock()) as daemon:
        log.info("%s is running%s.", settings.name, " on emulated hardware" if daemon.world else "")
        status = serve(daemon)
    raise SystemExit(status)
