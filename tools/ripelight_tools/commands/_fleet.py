"""The options of every command that talks to a broker or to the collector's database."""

import functools
from collections.abc import Callable
from typing import Any

import click

from ripelight_tools.commands._data import FILE, Command, add_options

_OPTIONS: dict[str, dict[str, Any]] = {
    "username": {"help": "The login at the broker."},
    "password_file": {"type": FILE, "help": "A file that holds its password."},
    "ca_file": {"type": FILE, "help": "The authority that signed the broker's certificate."},
    "cert_file": {"type": FILE, "help": "This client's certificate."},
    "key_file": {"type": FILE, "help": "That certificate's private key."},
    "protocol": {"type": click.Choice(["5", "3.1.1"]), "default": "5", "help": "The MQTT version."},
    "alpn": {"metavar": "NAME", "help": "The protocol to name in TLS: x-amzn-mqtt-ca for AWS on port 443."},
    "retain": {"type": bool, "default": True, "help": "false, for a 3.1.1 broker that retains nothing."},
    "prefix": {"default": "ripelight", "help": "The start of every topic."},
}

db_option = click.option(
    "--db",
    default="fleet.db",
    envvar="RIPELIGHT_DB",
    help="The collector's SQLite file, or a postgresql:// URL.",
)

listen_option = click.option(
    "--listen",
    type=click.FloatRange(0),
    default=35,
    help="Seconds to wait for the devices' next reports, if the broker hands over none that it kept.",
)


def broker_options(*, required: bool = True) -> Callable[[Command], Command]:
    """Add the options, and give the command one argument `broker` in their place."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_settings(*, broker: str | None, **arguments: Any) -> None:
            import msgspec

            from ripelight.telemetry.settings import BrokerSettings

            given = {"broker": broker, **{name: arguments.pop(name) for name in _OPTIONS}}
            try:
                settings = msgspec.convert(given, BrokerSettings) if broker is not None else None
            except msgspec.ValidationError as error:
                raise click.UsageError(str(error)) from error
            command(broker=settings, **arguments)

        options = {
            name: option | {"envvar": f"RIPELIGHT_{name.upper()}"} for name, option in _OPTIONS.items()
        }
        address = {"metavar": "URL", "help": "mqtt://host:port, or mqtts://host:port for TLS."}
        needed = {"required": True, "envvar": "RIPELIGHT_BROKER"} if required else {}
        return add_options({"broker": address | needed} | options, with_settings)

    return decorate
