"""One connection to a broker, driven by the thread that owns it.

paho's own thread is not used: an exception kills it silently, and it loses the cause of a failure.
Each connection has a fresh paho client, so nothing lingers in paho's queue to be sent again.
"""

import secrets
import selectors
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, NamedTuple, Self

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from ripelight.errors import InputError
from ripelight.telemetry.buffered_client import BufferedClient
from ripelight.telemetry.settings import BrokerSettings

KEEPALIVE_S = 30
ANSWER_S = 20.0
_WINDOW = 100
_READS_A_POLL = 100  # or a fast sender would keep `poll` from returning
_LARGEST_PACKET = 2**28
_SESSION_S = 7 * 24 * 3600
_QUOTA_S, _QUOTA_PAUSE_S = 5.0, 0.2  # how long one message waits out a limit on the rate
_ALPN_PORT = 443
OVER_QUOTA = ("Quota exceeded", "Message rate too high", "Connection rate exceeded")
_NO_RETAIN = "Retain not supported"


class Message(NamedTuple):
    topic: str
    payload: bytes
    retained: bool = False  # the broker kept it from earlier
    mid: int = 0  # 0 if it needs no acknowledgement


class BrokerError(InputError):
    """The connection failed or ended. `cause` says why, and what to check."""

    def __init__(self, settings: BrokerSettings, cause: str) -> None:
        super().__init__(f"{settings.broker}: {cause}")
        self.cause = cause


class _RetainedWillError(BrokerError):
    """The broker keeps no messages, and so turns down a will that is to be kept."""


def advice(refusal: str) -> str:
    return "check its limits, or its plan" if refusal in OVER_QUOTA else "check its access rules"


def tls_context(settings: BrokerSettings) -> ssl.SSLContext:
    for path in filter(None, (settings.ca_file, settings.cert_file, settings.key_file)):
        path.open("rb").close()  # ssl's own error does not name the file
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except ssl.SSLError:
        raise BrokerError(settings, f"{settings.ca_file} holds no certificate in PEM form") from None
    if settings.ca_file:
        # From 3.13 on, Python wants extensions that a plain `openssl req -x509` leaves out. An upgrade of the
        # system must not cut a fleet off from the authority that it was told to trust.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if settings.alpn:
        context.set_alpn_protocols([settings.alpn])
    if settings.cert_file:
        try:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
        except ssl.SSLError:
            cause = f"{settings.cert_file} and its key are not a matching, unencrypted pair in PEM form"
            raise BrokerError(settings, cause) from None
    return context


def _alpn_hint(settings: BrokerSettings) -> str:
    wanted = settings.address[1] == _ALPN_PORT and not settings.alpn
    return "; on port 443, AWS IoT Core needs the setting alpn, as x-amzn-mqtt-ca" * wanted


def _cause(error: OSError, settings: BrokerSettings) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        text = error.verify_message.rstrip(".")
        if "expired" in text or "not yet valid" in text:
            return f"the broker's {text}; check this machine's date, and the certificate's"
        if "mismatch" in text:
            return f"the broker's certificate is for another name ({text}); use the name it was made for"
        if "issuer" in text or "signed" in text or "signature" in text:
            remedy = "ca_file must hold" if settings.ca_file else "set ca_file to"
            return f"the broker's certificate is not trusted ({text}); {remedy} its authority"
        return (
            f"the broker's certificate or its authority's is unfit ({text}); make them as docs/fleet.md shows"
        )
    if isinstance(error, ssl.SSLError):
        cause = (
            f"TLS failed ({error.reason or error}); check that the port speaks TLS, cert_file and key_file"
        )
        return cause + _alpn_hint(settings)
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)


class Connection:
    """Publishes and subscribes at QoS 1. What arrives gathers in `answers` and `messages`."""

    def __init__(
        self,
        settings: BrokerSettings,
        client_id: str = "",
        *,
        will: tuple[str, bytes] | None = None,
        manual_ack: bool = False,
        keep_session: bool = False,
    ) -> None:
        """Connect, or raise BrokerError.

        Without a client id it takes a random one, since some brokers assign none.
        With `keep_session`, the broker holds messages for this client id while it is away.
        """
        self.answers: dict[int, str | None] = {}  # by message id: None if accepted, or else the reason
        self.messages: list[Message] = []
        self.window = 20  # how many messages may await their answer
        self.largest_packet = _LARGEST_PACKET
        self.retains = settings.retain  # whether the broker keeps messages for later subscribers
        self.over_quota = False  # the broker ended the connection for that
        self._settings = settings
        self._accepted = False
        self._wake_reader: socket.socket | None = None
        self._ended: str | None = None
        client_id = client_id or f"ripelight-{secrets.token_hex(6)}"  # every broker takes 23 letters
        try:
            self._open(client_id, will, manual_ack, keep_session)
        except _RetainedWillError:
            self.retains, self._ended = False, None
            self._open(client_id, will, manual_ack, keep_session)

    def _open(
        self, client_id: str, will: tuple[str, bytes] | None, manual_ack: bool, keep_session: bool
    ) -> None:
        settings = self._settings
        self._selector = selectors.DefaultSelector()
        version_5 = settings.protocol == "5"
        self._client = client = BufferedClient(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=None if version_5 else not keep_session,
            protocol=paho.MQTTv5 if version_5 else paho.MQTTv311,
            reconnect_on_failure=False,
            manual_ack=manual_ack,
        )
        client.max_inflight_messages = 0  # callers keep to `window`
        client.on_connect = self._on_connect
        client.on_disconnect = self._on_disconnect
        client.on_publish = lambda _, __, mid, reason, ___: self._answer(mid, reason)
        client.on_subscribe = lambda _, __, mid, reasons, ___: self._answer(mid, reasons[0])
        client.on_message = self._on_message
        if will:
            client.will_set(*will, qos=1, retain=self.retains)
        self._retained_will = bool(will) and self.retains
        try:
            self._connect(keep_session)
        except BaseException:
            self.drop()
            raise

    def _connect(self, keep_session: bool) -> None:
        settings, client = self._settings, self._client
        session: dict[str, Any] = {}
        if settings.protocol == "5":
            properties = Properties(PacketTypes.CONNECT)
            properties.SessionExpiryInterval = _SESSION_S if keep_session else 0
            properties.ReceiveMaximum = 2000  # a collector acknowledges a whole batch after its commit
            session = {"clean_start": not keep_session, "properties": properties}
        try:
            if settings.username:
                password = (
                    file.read_text("utf-8-sig").rstrip("\r\n") if (file := settings.password_file) else None
                )
                client.username_pw_set(settings.username, password)
            if settings.tls:
                client.tls_set_context(tls_context(settings))
            client.connect(*settings.address, KEEPALIVE_S, **session)
        except OSError as error:
            raise BrokerError(settings, _cause(error, settings)) from error
        if not isinstance(opened := client.socket(), socket.socket):
            raise self._failure()
        self._socket = opened
        # With Nagle's algorithm, a small message can wait 40 ms for the one before it.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._selector.register(self._socket, selectors.EVENT_READ)
        self._await(lambda: self._accepted)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        """Only an orderly end withdraws the last will."""
        if kind is None:
            with suppress(BrokerError):
                self._client.disconnect()
                self.poll(0)
        self.drop()

    def drop(self) -> None:
        self._selector.close()
        if open_socket := self._client.socket():
            open_socket.close()

    def wake_on(self, readable: socket.socket) -> None:
        """Let another thread end a `poll` early, by writing to this socket's peer."""
        self._wake_reader = readable
        self._selector.register(readable, selectors.EVENT_READ)

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> int:
        return self._client.publish(topic, payload, qos=1, retain=retain and self.retains).mid

    def batch(self) -> AbstractContextManager[None]:
        """What is published or acknowledged during the block goes out together at its end."""
        return self._client.batch()

    def deliver(self, topic: str, payload: bytes, *, retain: bool = False) -> str | None:
        """Publish and await the answer, as `answer` gives it. A short limit on the rate is waited out."""
        give_up_at = time.monotonic() + _QUOTA_S
        while (refusal := self.answer(self.publish(topic, payload, retain=retain))) in OVER_QUOTA:
            if time.monotonic() > give_up_at:
                break
            time.sleep(_QUOTA_PAUSE_S)
        return refusal

    def subscribe(self, topic: str) -> int:
        return self._client.subscribe(topic, qos=1)[1] or 0

    def unsubscribe(self, topic: str) -> None:
        self._client.unsubscribe(topic)

    def acknowledge(self, message: Message) -> None:
        self._client.ack(message.mid, qos=1 if message.mid else 0)

    def take(self) -> list[Message]:
        messages, self.messages = self.messages, []
        return messages

    def answer(self, mid: int) -> str | None:
        """Wait for the broker's answer to a publish or a subscribe: None, or why it refused."""
        self._await(lambda: mid in self.answers)
        return self.answers.pop(mid)

    def confirm(self, mid: int, what: str) -> None:
        self.check(self.answer(mid), what)

    def check(self, refusal: str | None, what: str) -> None:
        if refusal:
            raise BrokerError(self._settings, f"the broker refused {what} ({refusal}); {advice(refusal)}")

    def poll(self, seconds: float) -> bool:
        """Wait for traffic, deal with it, and say whether any came. Raises once the link is lost."""
        client = self._client
        if client.socket() is None:
            raise self._failure()
        writing = selectors.EVENT_WRITE if client.want_write() else 0
        self._selector.modify(self._socket, selectors.EVENT_READ | writing)
        unread = bool(client.unread)
        events = self._selector.select(0 if unread else seconds)
        ready = sum(mask for key, mask in events if key.fileobj is self._socket)
        if self._wake_reader and any(key.fileobj is self._wake_reader for key, _ in events):
            self._wake_reader.recv(4096)
        for _ in range(_READS_A_POLL if ready & selectors.EVENT_READ or unread else 0):
            if client.loop_read() or not client.unread:
                break
        if client.want_write():
            client.loop_write()
        client.loop_misc()
        return bool(ready) or unread

    def _await(self, condition: Callable[[], bool]) -> None:
        """On a slow link an answer may queue behind other traffic, so only silence counts."""
        heard = time.monotonic()
        while not condition():
            if self.poll(0.5):
                heard = time.monotonic()
            elif time.monotonic() - heard > ANSWER_S:
                raise BrokerError(self._settings, f"no answer in {ANSWER_S:.0f} s")

    def _failure(self) -> BrokerError:
        if self._ended and _NO_RETAIN in self._ended and not self._accepted:
            return _RetainedWillError(self._settings, self._ended)
        if self._ended:
            cause = self._ended
        elif self._accepted:
            # Mosquitto hangs up without a word when a second client takes the same id.
            cause = "the connection was lost; if that repeats, see whether two clients have one name"
        elif self._settings.tls:
            # In TLS 1.3 a client's certificate is turned down only after the handshake seems done.
            wrong = "does not accept cert_file" if self._settings.cert_file else "wants a client certificate"
            cause = f"the broker hung up after the TLS handshake, so it probably {wrong}"
            cause += _alpn_hint(self._settings)
        else:
            cause = "the broker hung up; if its port speaks TLS, the address must start with mqtts://"
        if self._retained_will and self._settings.protocol != "5" and not (self._accepted or self._ended):
            cause += "; if it keeps no retained messages, set retain = false"
        return BrokerError(self._settings, cause)

    def _answer(self, mid: int, reason: ReasonCode) -> None:
        self.answers[mid] = str(reason) if reason.is_failure else None

    def _on_message(self, _: Any, __: Any, heard: paho.MQTTMessage) -> None:
        self.messages.append(Message(heard.topic, bytes(heard.payload), bool(heard.retain), heard.mid))

    def _on_connect(self, _: Any, __: Any, ___: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            remedy = advice(str(reason)) if str(reason) in OVER_QUOTA else "check the login and the protocol"
            self._ended = f"the broker refused the connection ({reason}); {remedy}"
            return
        self._accepted = True
        if self._settings.protocol == "5":
            self.window = min(getattr(properties, "ReceiveMaximum", _WINDOW), _WINDOW)
            self.largest_packet = getattr(properties, "MaximumPacketSize", _LARGEST_PACKET)
            self.retains &= bool(getattr(properties, "RetainAvailable", True))

    def _on_disconnect(self, _: Any, __: Any, flags: Any, reason: ReasonCode, ___: Any) -> None:
        if flags.is_disconnect_packet_from_server:
            self._ended = f"the broker ended the connection ({reason})"
            self.over_quota = str(reason) in OVER_QUOTA
