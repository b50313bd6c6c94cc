from pathlib import Path

import click

from ripelight.commands._device import config_argument


@click.command()
@config_argument
def command(config: Path) -> None:
    """Show the link to a device's screen, with a QR code for a phone.

    \b
    sudo ripelight link /etc/ripelight/config.toml
    """
    from ripelight.daemon.config import load_config
    from ripelight.errors import InputError
    from ripelight.screen.access import invitation, links, read_token
    from ripelight.screen.settings import USUAL_PORT

    settings = load_config(config)
    screen = settings.screen
    try:
        token = read_token(settings.data_dir) if screen.on_network else None
    except FileNotFoundError:
        raise InputError(f"{settings.data_dir}: there is no token yet; start the device once") from None
    click.echo(invitation(links(screen.listen, screen.port or USUAL_PORT, token)))
