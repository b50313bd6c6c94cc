"""The [mqtt] section of the configuration."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec

from ripelight.store.settings import Sends

# A device's or a group's name is one level of a topic, so it holds no slash and no wildcard.
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\Z"
TopicName = Annotated[
    str,
    msgspec.Meta(
        pattern=NAME_PATTERN,
        description="use up to 64 letters, digits and _.- without spaces, since it goes into MQTT topics",
    ),
]
PublicKey = Annotated[
    str,
    msgspec.Meta(
        pattern=r"^[A-Za-z0-9+/]{43}=\Z", description="give the public key as `ripelight keygen` printed it"
    ),
]


class BrokerSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How to reach a broker, for a device and for the workstation alike."""

    broker: str
    """`mqtt://host:port`, or `mqtts://host:port` for TLS."""
    username: str | None = None
    """The login."""
    password_file: Path | None = None
    """A file that holds the password."""
    ca_file: Path | None = None
    """The broker's certificate authority, if the system does not trust it."""
    cert_file: Path | None = None
    """The device's certificate, as PEM."""
    key_file: Path | None = None
    """Its unencrypted key."""
    protocol: Literal["5", "3.1.1"] = "5"
    """With 3.1.1, only a collector notices a refused reading."""
    alpn: Annotated[str, msgspec.Meta(pattern=r"^[!-~]{1,255}\Z")] | None = None
    """A protocol name that some cloud brokers need."""
    retain: bool = True
    """Turn it off for a 3.1.1 broker that retains nothing."""
    prefix: Annotated[
        str,
        msgspec.Meta(
            pattern=r"^[^$+#/\x00][^+#\x00]*(?<!/)\Z",
            description="a topic has no + or #, no $ at its start and no / at either end",
        ),
    ] = "ripelight"
    """The start of every topic."""

    def __post_init__(self) -> None:
        """No complaint repeats the address, which may hold a password."""
        url = urlsplit(self.broker)
        if "@" in self.broker:
            raise ValueError("broker: give the login as username and password_file, not in the address")
        if (
            url.scheme not in ("mqtt", "mqtts")
            or not url.hostname
            or url.path.strip("/")
            or url.query
            or url.port == 0
        ):
            raise ValueError("broker: the address must be mqtt://host:port or mqtts://host:port")
        if not self.tls and (self.ca_file or self.cert_file):
            raise ValueError("broker: certificates are given, so the address must start with mqtts://")
        if self.alpn and not self.tls:
            raise ValueError("alpn is a part of TLS, so the address must start with mqtts://")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        if self.password_file and not self.username:
            raise ValueError("password_file needs username")

    @property
    def tls(self) -> bool:
        return urlsplit(self.broker).scheme == "mqtts"

    @property
    def address(self) -> tuple[str, int]:
        url = urlsplit(self.broker)
        return str(url.hostname), url.port or (8883 if self.tls else 1883)


class MqttSettings(BrokerSettings, frozen=True, kw_only=True, forbid_unknown_fields=True):
    spectra: bool = False
    """Send each fruit's spectra too."""
    max_kb: Annotated[int, msgspec.Meta(ge=4, le=16384)] = 128
    """The largest message to send."""
    max_per_s: Annotated[float, msgspec.Meta(ge=1, le=1e6)] | None = None
    """The most readings to send in a second."""
    home_assistant: bool = False
    """Announce sensors to Home Assistant."""
    status_s: Annotated[float, msgspec.Meta(ge=0.1, le=3600)] = 30
    """The time between health reports."""
    groups: list[TopicName] = []
    """The groups whose deployments the device takes."""
    deploy_keys: list[PublicKey] = []
    """The public keys that may change its models."""

    @property
    def sends(self) -> Sends:
        return "spectra" if self.spectra else "readings"
