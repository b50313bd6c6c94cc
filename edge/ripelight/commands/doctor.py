from pathlib import Path

import click

from ripelight.commands._device import config_argument


@click.command()
@config_argument
def command(config: Path) -> None:
    """Check each part of an installation, and say how to mend it.

    It lights the lamp for a second: put the white standard in place. The exit status is 1 if a part fails.

    \b
    sudo -u ripelight ripelight doctor /etc/ripelight/config.toml
    """
    import logging
    from contextlib import closing

    from ripelight.clock import Clock
    from ripelight.daemon.config import load_config
    from ripelight.daemon.doctor import Doctor
    from ripelight.daemon.running import foreground

    failed = False
    # An alarm in the log would only repeat a finding.
    with foreground(logging.ERROR), closing(Doctor(load_config(config), Clock()).examine()) as findings:
        for finding in findings:
            click.echo(f"{finding.result:<5} {finding.part:<13} {finding.text}")
            failed = failed or finding.result == "FAIL"
    raise SystemExit(int(failed))
