"""The key that signs deployments."""

import base64
from pathlib import Path

import msgspec
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ripelight.errors import InputError
from ripelight.files import replacing
from ripelight.products.orders import Order
from ripelight.telemetry.orders import CONTEXT, OrderMessage


def create_key(path: Path) -> None:
    """Write a new private key that only its owner can read. An existing file is never replaced."""
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    if path.exists():
        raise InputError(f"{path}: this exists already")
    with replacing(path) as scratch:
        scratch.touch(0o600, exist_ok=False)
        scratch.write_bytes(pem)


def load_key(path: Path) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except (ValueError, TypeError):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(f"{path}: not an unencrypted Ed25519 private key; `ripelight keygen` makes one")
    return key


def public_text(key: Ed25519PrivateKey) -> str:
    """The public key, as a device's configuration holds it."""
    return base64.b64encode(key.public_key().public_bytes_raw()).decode()


def sign(order: Order, key: Ed25519PrivateKey) -> bytes:
    body = msgspec.json.encode(order)
    return msgspec.json.encode(OrderMessage(body, key.sign(CONTEXT + body)))
