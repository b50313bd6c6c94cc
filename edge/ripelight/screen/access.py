"""Who may use the screen: this machine, or on a network whoever has the link."""

import hmac
import io
import re
import secrets
import socket
import struct
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ripelight.errors import InputError
from ripelight.files import replacing

TOKEN_FILE = "screen.token"
_TOKEN = re.compile(r"[\w-]{20,}", re.ASCII)
_LOCAL_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3})(:\d+)?", re.IGNORECASE)
_SIOCGIFADDR = 0x8915


def read_token(data_dir: Path) -> str:
    path = data_dir / TOKEN_FILE
    if not _TOKEN.fullmatch(token := path.read_text("ascii", "replace").strip()):
        raise InputError(f"{path}: this is no token; delete the file, and the next start makes a new one")
    return token


def ensure_token(data_dir: Path) -> str:
    """It is kept, so that a phone's bookmark outlives a restart."""
    if not (path := data_dir / TOKEN_FILE).exists():
        with replacing(path) as scratch:
            scratch.touch(0o600)
            scratch.write_text(secrets.token_urlsafe(16), "ascii")
    return read_token(data_dir)


def admits(environ: Mapping[str, str], offered: str, token: str | None) -> bool:
    """Whether a request for data or for an action comes from our own page, or from a program.

    Without a token the Host must be this machine's: a site that points its own name here (DNS rebinding)
    is, to the browser, its own origin. With one, such a site lacks the token.
    """
    host = environ.get("HTTP_HOST", "")
    origin = environ.get("HTTP_ORIGIN")
    if origin is not None and origin.partition("://")[2] != host:
        return False
    if environ.get("HTTP_SEC_FETCH_SITE", "none") not in ("none", "same-origin"):
        return False
    if token:
        return hmac.compare_digest(offered.encode(errors="replace"), token.encode())
    return bool(_LOCAL_HOST.fullmatch(host))


def links(listen: str, port: int, token: str | None) -> list[str]:
    """The token goes in the fragment, which a browser sends nowhere."""
    addresses = (_own_addresses() or ["127.0.0.1"]) if listen == "0.0.0.0" else [listen]
    return [f"http://{address}:{port}/{f'#{token}' if token else ''}" for address in addresses]


def invitation(links: list[str], to: str = "screen") -> str:
    """The links for a terminal, with a QR code of the first if it is for a phone."""
    text = io.StringIO()
    if "#" in links[0]:
        import segno

        segno.make_qr(links[0]).terminal(text, compact=True)
    return text.getvalue() + "\n".join(f"The {to} is at {link}" for link in links)


def _own_addresses() -> list[str]:
    """Of each network that is up, Wi-Fi first. The kernel is asked; nothing is sent."""
    if sys.platform != "linux":
        return [each for each in socket.gethostbyname_ex(socket.gethostname())[2] if each[:4] != "127."]
    import fcntl  # not at the top: `replay` loads this module, on Windows too

    found = []
    names = sorted((name for _, name in socket.if_nameindex()), key=lambda name: not name.startswith("wl"))
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        for name in names:
            with suppress(OSError):  # it has no address
                answer = fcntl.ioctl(handle, _SIOCGIFADDR, struct.pack("40s", name.encode()))
                found.append(socket.inet_ntoa(answer[20:24]))
    return [address for address in found if not address.startswith("127.")]
