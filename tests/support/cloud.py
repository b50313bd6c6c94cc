"""A stand-in for a cloud broker: a relay on loopback with its rules in front of Mosquitto. MQTT 5 only."""

import socket
import socketserver
import threading
import time
from contextlib import suppress

CONNECT, PUBLISH, SUBSCRIBE, UNSUBSCRIBE = 1, 3, 8, 10
QUOTA_EXCEEDED, BAD_CLIENT_ID = b"\x97", b"\x85"


def packets(connection):
    """Each as its first byte, its body and all its bytes."""
    with suppress(OSError, IndexError), connection.makefile("rb") as stream:
        while head := stream.read(1):
            length, shift = 0, 0
            while not shift or head[-1] & 128:
                head += bytes([stream.read(1)[0]])
                length, shift = length | (head[-1] & 127) << shift, shift + 7
            body = stream.read(length)
            yield head[0], body, head + body


def text(body, at):
    end = at + 2 + int.from_bytes(body[at : at + 2])
    return body[at + 2 : end].decode(), end


class Cloud(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, broker, *, exact_only=False, per_s=None, largest_retained=None):
        super().__init__(("127.0.0.1", 0), Relay)
        self.broker, self.exact_only, self.per_s = broker, exact_only, per_s
        self.largest_retained = largest_retained
        self.url = f"mqtt://127.0.0.1:{self.server_address[1]}"
        self.client_ids, self.refused, self.most_subscriptions = [], 0, 0
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        self.lock, self.subscriptions, self.second, self.count = threading.Lock(), set(), 0, 0
        with socket.create_connection(("127.0.0.1", self.server.broker.port)) as broker, suppress(OSError):
            for end in (broker, self.request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.pass_down, args=[broker], daemon=True).start()
            for first, body, whole in packets(self.request):
                if refusal := self.refusal(first, body):
                    self.say(refusal)
                else:
                    broker.sendall(self.changed(first, body, whole))
            broker.shutdown(socket.SHUT_RDWR)

    def pass_down(self, broker):
        with suppress(OSError):
            for *_, whole in packets(broker):
                self.say(whole)
            self.request.shutdown(socket.SHUT_RDWR)

    def say(self, data):
        with self.lock:
            self.request.sendall(data)

    def refusal(self, first, body):
        rules = self.server
        if first >> 4 == CONNECT:
            rules.client_ids.append(name := text(body, 11 + body[10])[0])
            return None if name else b"\x20\x03\x00" + BAD_CLIENT_ID + b"\x00"
        if first >> 4 != PUBLISH:
            return None
        second = int(time.monotonic())
        self.second, self.count = second, self.count + 1 if second == self.second else 1
        too_large = first & 1 and rules.largest_retained and len(body) > rules.largest_retained
        if too_large or (rules.per_s is not None and self.count > rules.per_s):
            rules.refused += 1
            end = text(body, 0)[1]
            return b"\x40\x03" + body[end : end + 2] + QUOTA_EXCEEDED
        return None

    def changed(self, first, body, whole):
        if first >> 4 == UNSUBSCRIBE:
            self.subscriptions.discard(text(body, 3)[0])
        if first >> 4 == SUBSCRIBE:
            self.subscriptions.add(topic := text(body, 3)[0])
            self.server.most_subscriptions = max(self.server.most_subscriptions, len(self.subscriptions))
            if self.server.exact_only and set(topic) & set("+#"):
                return whole[:-1] + bytes([whole[-1] | 0x20])  # the option "send no retained messages"
        return whole
