from pathlib import Path

import click

from ripelight_tools.commands._data import ANY_FILE


@click.command()
@click.argument("key", type=ANY_FILE)
def command(key: Path) -> None:
    """Make the key that signs deployments, and print the line for each device's [mqtt] section.

    If KEY exists it is kept, and its line is printed.

    Example: ripelight keygen deploy.key
    """
    from ripelight_tools.fleet.signing import create_key, load_key, public_text

    if not key.exists():
        create_key(key)
        click.echo(f"Wrote {key}. Keep it secret: whoever has it can change the devices' models.", err=True)
    click.echo(f'deploy_keys = ["{public_text(load_key(key))}"]')
