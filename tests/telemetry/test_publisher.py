import json
import random
import socket
import time
import tracemalloc

import jsonschema
import msgspec
import pytest

from ripelight.notices import Code, notice
from ripelight.store import lots
from ripelight.telemetry import delivery
from ripelight.telemetry.connection import Connection
from ripelight.telemetry.messages import DeviceState, ResendMessage
from ripelight.telemetry.settings import MqttSettings
from ripelight_tools.fleet.json_schema import schema_text
from tests.support.broker import Subscriber
from tests.support.certificates import DOCUMENTED
from tests.support.records import NOON, fill, fruit, linked, make_setup, reading, scan
from tests.support.waiting import until

BOTH = pytest.mark.parametrize("protocol", ["5", "3.1.1"])


def seqs(subscriber):
    return [message["seq"] for message in subscriber.payloads("reading")]


@BOTH
def test_every_exported_reading_is_published_once_and_fits_the_schema(tmp_path, broker, cli, protocol):
    settings = MqttSettings(broker=broker.url, protocol=protocol, spectra=True)
    with Subscriber(broker) as subscriber:
        with linked(tmp_path / "d", settings) as device:
            for _ in range(150):
                device.store.add(fruit(readings=[reading(), reading("sound", model="kind")]), wait=True)
            assert device.publisher.drain(60)
        last = until(lambda: [s for s in subscriber.payloads("status") if not s["online"]])[0]["health"]
    exported = cli("export", "--data-dir", tmp_path / "d").stdout.splitlines()[1:]
    readings = subscriber.payloads("reading")
    assert [r["id"] for r in readings] == [line.split(",")[0] for line in exported]
    assert ["spectra" in r for r in readings[:4]] == [True, False, True, False]
    assert (last["backlog"], last["sent_through"], last["last_seq"]) == (0, 300, 300)
    assert (DOCUMENTED / "messages.schema.json").read_text() == schema_text() + "\n"
    for payload in (*readings[:2], *subscriber.payloads("status")):
        jsonschema.validate(payload, json.loads(schema_text()))


def test_delivery_outlasts_no_broker_a_restart_and_a_failing_callback(tmp_path, idle_broker):
    failures = [RuntimeError("a bug")]

    def describe():
        if failures:
            raise failures.pop()
        return DeviceState(emulated=True)

    with linked(tmp_path / "d", MqttSettings(broker=idle_broker.url), describe=describe) as device:
        for _ in range(2):
            device.store.add(fruit())
            assert "cannot be reached" in until(device.alarms)["broker_down"]
            assert not device.publisher.drain(0)
            assert (device.publisher.health().connected, device.publisher.health().backlog) == (False, 1)
            idle_broker.start()
            assert device.publisher.drain(60)
            assert device.publisher.health().connected
            assert not device.alarms()
            idle_broker.stop()
    assert not failures


def test_the_will_says_offline_when_the_link_breaks(tmp_path, broker):
    with Subscriber(broker) as subscriber, linked(tmp_path / "d", MqttSettings(broker=broker.url)) as device:
        until(lambda: device.publisher.health().connected)
        with Subscriber(broker) as late:
            assert until(lambda: late.payloads("status"))[0]["online"]  # retained
        device.publisher._describe = None
        device.publisher._alarms.set(notice(Code.store_behind))
        until(lambda: {"device": "dev", "online": False, "health": None} in subscriber.payloads("status"))


def test_a_backlog_beyond_pahos_message_ids_drains_across_a_restart(tmp_path, broker):
    fill(tmp_path / "d", [fruit(readings=[reading()] * 1000, scans=[])] * 70)
    settings, heard = MqttSettings(broker=broker.url), set()
    with Connection(settings) as listener:
        listener.answer(listener._client.subscribe("ripelight/dev/reading", qos=0)[1])

        def listen(count):
            while len(heard) < count and listener.poll(60):
                heard.update(json.loads(message.payload)["seq"] for message in listener.take())

        with linked(tmp_path / "d", settings):
            listen(500)
        with linked(tmp_path / "d", settings) as device:
            tracemalloc.start()
            listen(len(heard) + 1500)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            listen(70_000)
            assert device.publisher.drain(60)
    assert heard == set(range(1, 70_001))
    assert peak < 10e6


def test_a_refused_topic_loses_nothing_and_is_reported(tmp_path, idle_broker, monkeypatch):
    monkeypatch.setattr(delivery, "RETRY_S", 0.2)
    (acl := tmp_path / "acl").write_text("topic readwrite ripelight/+/status\n")
    idle_broker.configuration += f"\nacl_file {acl}"
    idle_broker.start()
    fill(tmp_path / "d", [fruit()] * 50)
    with (
        Subscriber(idle_broker) as subscriber,
        linked(tmp_path / "d", MqttSettings(broker=idle_broker.url)) as device,
    ):
        health, *_ = until(lambda: [h for s in subscriber.payloads("status") if (h := s["health"])["alarms"]])
        assert (health["backlog"], health["sent_through"]) == (50, 0)
        assert "Not authorized" in health["alarms"][0]["text"]
        acl.write_text("topic readwrite #\n")
        idle_broker._process.send_signal(1)  # reload
        assert device.publisher.drain(60)
        until(lambda: len(subscriber.ids()) == 50 and not device.alarms())


@pytest.mark.parametrize(
    ("limit", "settings"),
    [
        ("", {"max_kb": 4}),
        ("max_packet_size 4096", {}),
        ("max_packet_size 4096", {"protocol": "3.1.1"}),  # which hangs up, and gives no reason
        ("message_size_limit 4096", {}),
    ],
)
def test_an_oversized_message_blocks_nothing_and_is_kept(tmp_path, idle_broker, limit, settings):
    idle_broker.configuration += f"\n{limit}"
    idle_broker.start()
    wordy, detailed = fruit(name="x" * 5000), fruit(scans=[scan(setup=make_setup(2048))])
    fill(tmp_path / "d", [fruit(), detailed, wordy, fruit()])
    settings = MqttSettings(broker=idle_broker.url, spectra=True, **settings)
    with Subscriber(idle_broker) as subscriber, linked(tmp_path / "d", settings) as device:
        until(lambda: set(seqs(subscriber)) == {1, 2, 4} and device.store.health().backlog == 1)
        assert {m["seq"]: "spectra" in m for m in subscriber.payloads("reading")} == {
            1: True,
            2: False,
            4: True,
        }
        assert {"message_too_large", "spectra_too_large"} <= set(device.alarms())


def test_readings_are_sent_again_on_request_and_bad_requests_are_ignored(tmp_path, broker):
    fill(tmp_path / "d", [fruit()] * 5)
    with Subscriber(broker) as subscriber, linked(tmp_path / "d", MqttSettings(broker=broker.url)) as device:
        assert device.publisher.drain(60)
        asked = [("other", [(1, 1)]), (device.store.health().stream, [(2, 2), (4, 99)])]
        for payload in [
            b"\xff",
            b"{}",
            *(msgspec.json.encode(ResendMessage(stream=s, ranges=r)) for s, r in asked),
        ]:
            subscriber.client.publish("ripelight/dev/resend", payload, qos=1)
        until(lambda: len(seqs(subscriber)) == 8)
        assert seqs(subscriber) == [1, 2, 3, 4, 5, 2, 4, 5]
        assert device.publisher.drain(60)


def test_a_lone_reading_is_recorded_as_delivered_without_a_drain(tmp_path, broker):
    with linked(tmp_path / "d", MqttSettings(broker=broker.url)) as device:
        device.store.add(fruit())
        until(lambda: (device.store.health().last_seq, device.store.health().backlog) == (1, 0))


def test_the_last_fruit_before_a_stop_are_sent_and_counted(tmp_path, broker):
    with Subscriber(broker) as subscriber:
        with linked(tmp_path / "d", MqttSettings(broker=broker.url)) as device:
            until(lambda: device.publisher.health().connected)
            device.store.submit(lambda db: time.sleep(0.3))  # a slow disk
            device.store.add(fruit())
        [last] = until(lambda: [s["health"] for s in subscriber.payloads("status") if not s["online"]])
        assert (last["last_seq"], seqs(subscriber)) == (1, [1])


def test_a_drain_sends_the_changes_to_lots_unasked(tmp_path, broker):
    settings = MqttSettings(broker=broker.url, max_kb=4)
    with Subscriber(broker) as subscriber:
        with linked(tmp_path / "d", settings) as device:
            device.store.call(lambda db: [lots.start(db, f"Row {number}", NOON) for number in range(20)])
            assert device.publisher.drain(60)
        until(lambda: [status for status in subscriber.payloads("status") if not status["online"]])
    pages = [message["changes"] for message in subscriber.payloads("lab")]
    assert len(pages) > 1
    assert [entry["number"] for page in pages for entry in page] == list(range(1, 40))


@BOTH
def test_a_batch_larger_than_the_sockets_buffers_arrives_whole_and_in_order(broker, protocol):
    sent = [random.Random(number).randbytes(number**2) for number in range(1, 300, 16)] * 2
    with Connection(MqttSettings(broker=broker.url, protocol=protocol)) as link:
        link._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        link.confirm(link.subscribe("echo"), "echo")
        for some in (sent[:19], sent[19:]):
            with link.batch():
                mids = [link.publish("echo", payload) for payload in some]
            assert [link.answer(mid) for mid in mids] == [None] * len(some)
        link._await(lambda: len(link.messages) == len(sent))
        assert [message.payload for message in link.take()] == sent


def test_a_poll_takes_a_bounded_share_of_a_flood_and_the_next_does_not_wait(broker):
    settings = MqttSettings(broker=broker.url)
    with Connection(settings) as sender, Connection(settings) as link:
        link.answer(link._client.subscribe("flood", qos=0)[1])
        for _ in range(500):
            assert sender.deliver("flood", b"fruit") is None
        shares = []
        while sum(shares) < 500 and link.poll(60):
            shares.append(len(link.take()))
    assert sum(shares) == 500
    assert max(shares) <= 100


def test_a_reading_goes_the_same_fresh_from_the_store_as_read_back(tmp_path, broker):
    with Subscriber(broker) as subscriber, linked(tmp_path / "d", MqttSettings(broker=broker.url)) as device:
        device.store.call(lambda db: lots.start(db, "Row 4", NOON))
        for value in (1 / 3, 2 / 3, "sound"):
            device.store.add(fruit(value, name="Ö", lane="juice", temperature_c=0.1 + 0.2, cause="late"))
            assert device.publisher.drain(60)
        request = ResendMessage(stream=device.store.health().stream, ranges=[(1, 3)])
        subscriber.client.publish("ripelight/dev/resend", msgspec.json.encode(request), qos=1)
        until(lambda: len(seqs(subscriber)) == 6)
    assert subscriber.payloads("reading")[:3] == subscriber.payloads("reading")[3:]


def test_nagle_is_off(broker):
    with Connection(MqttSettings(broker=broker.url)) as link:
        assert link._socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
