from pathlib import Path

import click

from ripelight.commands._device import config_argument


@click.command()
@config_argument
def command(config: Path) -> None:
    """Switch off the lamp and every other output: the stop hook, for after a crash.

    \b
    ripelight outputs-off /etc/ripelight/config.toml
    """
    from contextlib import closing

    from ripelight.clock import Clock
    from ripelight.daemon.config import load_outputs
    from ripelight.errors import InputError
    from ripelight.hardware.lock import hardware_lock
    from ripelight.hardware.pin_drivers import open_pins

    settings, outputs = load_outputs(config)
    failures = []
    if outputs:
        with hardware_lock(), closing(open_pins(settings, Clock())) as pins:
            for pin in outputs:
                try:
                    pins.output(pin)
                except InputError as error:  # one line that cannot be had must not leave the others on
                    failures.append(str(error))
    if failures:
        raise InputError("\n".join(failures))
    click.echo(f"Outputs switched off: {', '.join(str(pin.line) for pin in outputs) or 'none'}.", err=True)
