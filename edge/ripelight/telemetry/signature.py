"""Checking an Ed25519 signature, in a process of its own: the library would stay in memory with 7 MB."""

import base64
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from ripelight.errors import InputError

_GENUINE = b"genuine"
_TIMEOUT_S = 20


def is_signed(content: bytes, signature: bytes, keys: Sequence[str]) -> bool:
    """Whether one of these public keys, in base64, made the signature."""
    try:
        check = subprocess.run(
            [sys.executable, "-P", "-m", __name__, *keys],
            input=base64.b64encode(signature) + b" " + content,
            stdout=subprocess.PIPE,
            timeout=_TIMEOUT_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise InputError(
            f"its signature could not be checked ({type(error).__name__}); send it again"
        ) from error
    return check.stdout == _GENUINE


def _check(keys: Sequence[str]) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    signature, _, content = sys.stdin.buffer.read().partition(b" ")
    for key in keys:
        with suppress(InvalidSignature):
            Ed25519PublicKey.from_public_bytes(base64.b64decode(key)).verify(
                base64.b64decode(signature), content
            )
            return True
    return False


if __name__ == "__main__" and _check(sys.argv[1:]):
    sys.stdout.buffer.write(_GENUINE)
