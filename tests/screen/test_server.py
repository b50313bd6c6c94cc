import csv
import http.client
import io
import itertools
import json
import select
import socket
import stat
import time
from contextlib import ExitStack, closing

import pytest

from ripelight.errors import InputError
from ripelight.screen import access, download, web
from ripelight.screen.settings import ScreenSettings
from tests.support.screen import Client, leap, networked, running  # noqa: F401
from tests.support.waiting import until

JSON = "application/json"


@pytest.fixture
def daemon(tmp_path):
    with running("probe", tmp_path) as daemon:
        yield daemon


@pytest.fixture
def client(daemon):
    return Client(daemon.screen.url)


def test_a_verdict_goes_as_soon_as_anything_else_is_in_hand(daemon, client):
    client.take_references()
    assert client.scan_fruit("imidacloprid")[0]["value"] == "suspected: send to a laboratory"
    leap(daemon, 30)  # or it would be taken for one press too many
    assert client.press("none")["verdict"] is None
    client.do("discard")
    assert until(lambda: client.get("state")["verdict"])["readings"][0]["code"] == "incomplete"
    client.scan_fruit("none")
    refused = client.press("nothing")
    assert (refused["verdict"], refused["problem"]["code"]) == (None, "no_fruit")
    client.scan_fruit("none")
    client.do("check")
    checked = client.press("check_sample", times=4)
    assert (checked["verdict"], checked["check"]["code"]) == (None, "check_baseline")


def test_no_verdict_shows_while_the_disk_holds_the_new_one_back(daemon, client):
    client.take_references()
    client.scan_fruit("none")
    stalled = [True]
    daemon.store.submit(lambda db: until(lambda: not stalled))
    try:
        assert client.press("imidacloprid", times=4)["verdict"] is None
    finally:
        stalled.clear()
    assert until(lambda: client.get("state")["verdict"])["readings"][0]["fruit"] == "F2"


def test_lots_laboratory_values_and_temperature(client):
    client.take_references()
    lot = client.start_lot("old")["id"]
    client.do("settemperature", celsius=21.5)
    client.scan_fruit("none")
    client.do("describelot", lot=lot, details={"name": "=东田"})
    client.do("specify", lot=lot, specification={"limits": {"residue": {"classes": ["not detected"]}}})
    client.do("enterlab", fruit="f1", target="mg/kg", value="０。２５")
    assert client.do("enterlab", 400, fruit="F9", target="mg/kg", value="1")["code"] == "no_such_fruit"
    client.do("closelot")
    until(lambda: client.get("lots/open") is None)
    [found] = client.get("lots?q=%E4%B8%9C%E7%94%B0")["rows"]
    assert (found["lot"]["fruit"], found["outcome"], found["simulated"]) == (1, "not_detected", True)
    assert client.get("fruit/1")["lab"] == {"mg/kg": "0.25"}
    assert client.get("lots/1")["summary"]["within"] is not None
    for table in ("readings", "fruit"):
        text = client.request(f"/api/{table}.csv?lot={lot}").body.decode("utf-8-sig")
        [row] = csv.DictReader(io.StringIO(text))
        assert (row["lot"], row["temperature_c"], row["mg/kg"]) == ("'=东田", "21.5", "0.25")
    assert client.request("/api/spectra.csv").body.count(b"\n") == 1 + 4


def test_a_download_that_fails_half_way_does_not_look_whole(client, monkeypatch):
    monkeypatch.setattr(download, "EXPORT", ["sh", "-c", "echo id; exit 2"])
    with pytest.raises(http.client.IncompleteRead):
        client.request("/api/readings.csv")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:8330"},
        {"Host": "localhost.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": b"http://\xff"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_drive(headers):
    with closing(web.Server(("127.0.0.1", 0), site())) as server:
        client = Client(f"http://127.0.0.1:{server.port}")
        assert client.request("/name/%E4%B8%9C").body.decode() == '"东"'
        assert client.request("/name/a", **headers).status == 403


def site():
    site = web.Site(None)
    site.get("/name/<name>")(lambda name: name)
    site.get("/endless")(lambda: web.File(itertools.repeat(bytes(65536)), "text/csv"))
    return site


def test_bad_requests_are_turned_down_and_change_nothing(client):
    start = json.dumps({"do": "startlot", "name": "x"})
    assert client.request("/api/do", start, Content_Type="text/plain").status == 404
    assert client.request("/api/do", start, Content_Type=JSON, Host="rebound.example").status == 403
    assert client.request("/api/readings.csv", Host="rebound.example").status == 403
    assert client.request("/../access.py").status == 404
    for path in ("readings.csv?lot=--out", "readings.csv?lot=%00", "lots/7", "lots/7/receipt", "fruit?lot=7"):
        assert json.loads(client.request(f"/api/{path}").body)["code"] == "no_such_lot"
    for path in ("fruit/7", "lots?before=x", f"fruit?before={'9' * 30}"):
        assert client.request(f"/api/{path}").status == 400
    client.do("describelot", 400, lot="x", details={"product": "y"})
    assert client.request("/api/do", "", Content_Type=JSON, Content_Length="100000").status == 413
    for body in (b"", b"[" * 5000, b'{"do": "startlot", "name": "\xff"}', b'{"do": "stop"}'):
        assert client.request("/api/do", body, Content_Type=JSON).status == 400
    client.do("startlot", 400, name="x" * 201)
    client.do("settemperature", 400, celsius=200)
    client.do("present", 400, choice="kiwi")
    client.do("cause", 400, fault="belt_stop")
    assert client.get("lots")["rows"] == []
    assert "frame-ancestors 'none'" in client.request("/").headers["Content-Security-Policy"]


def hung_up(connection):
    try:
        return connection.recv(1) == b""
    except ConnectionResetError:
        return True


def test_connections_and_bytes_are_bounded(monkeypatch):
    monkeypatch.setattr(web, "MOST_CONNECTIONS", 3)
    monkeypatch.setattr(web, "REQUEST_S", 600)
    with closing(web.Server(("127.0.0.1", 0), site())) as server, ExitStack() as opened:
        address = "127.0.0.1", server.port
        *idle, extra = [opened.enter_context(socket.create_connection(address, 60)) for _ in range(4)]
        extra.sendall(b"GET /name/a HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert select.select([extra], [], [], 0.3)[0] == []
        idle[0].sendall(b"GET / HTTP/1.1\r\nPadding: ".ljust(web.MOST_BYTES, b"x"))
        assert b" 431 " in idle[0].recv(20)
        assert b" 200 " in extra.recv(20)


def test_an_idle_a_trickling_and_a_stalled_client_are_dropped(monkeypatch):
    monkeypatch.setattr(web, "REQUEST_S", 0.2)
    monkeypatch.setattr(web, "MOST_CONNECTIONS", 1)  # so each is served only once the last is dropped
    with closing(web.Server(("127.0.0.1", 0), site())) as server:
        address = "127.0.0.1", server.port
        with socket.create_connection(address, 60) as stalled, socket.create_connection(address, 60) as idle:
            stalled.sendall(b"GET /endless HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert hung_up(idle)
        with socket.create_connection(address, 60) as slow, pytest.raises(ConnectionError):  # noqa: PT012
            for _ in range(6000):
                slow.sendall(b"G")
                time.sleep(0.01)


def test_a_download_that_is_given_up_frees_its_turn(client, monkeypatch):
    monkeypatch.setattr(download, "EXPORT", ["sh", "-c", "exec yes"])
    for _ in range(4):
        with socket.create_connection(client.address, 60) as connection:
            connection.sendall(b"GET /api/readings.csv HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert b" 200 " in connection.recv(20)


def test_on_a_network_data_needs_the_token_and_it_outlives_a_restart(tmp_path, networked):  # noqa: F811
    links = []
    for _ in range(2):
        with running("probe", tmp_path, screen=networked) as daemon:
            links.append(daemon.screen.url)
            client, token = Client(daemon.screen.url), daemon.screen.url.partition("#")[2]
            assert token.encode() not in client.request("/").body
            for wrong in ("", f"?token={token[:-1]}", "?token=%E4%B8%9C%FF"):
                assert client.request(f"/api/state{wrong}").status == 403
            assert client.request(f"/api/state?token={token}", Host="probe.local").status == 200
    assert links[0] == links[1]
    assert stat.S_IMODE((tmp_path / access.TOKEN_FILE).stat().st_mode) == 0o600


def test_link_shows_a_qr_code_once_there_is_a_token(cli, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text('name="b"\ndata_dir="."\nmodels=[]\ncubes.folder="."\nscreen.listen="192.0.2.7"')
    assert "start the device once" in cli("link", config, status=2).output
    token = access.ensure_token(tmp_path)
    shown = cli("link", config).output
    assert f"http://192.0.2.7:8330/#{token}" in shown
    assert "█" in shown
    (tmp_path / access.TOKEN_FILE).write_text("")
    assert "this is no token" in cli("link", config, status=2).output


def test_a_port_that_was_asked_for_and_is_taken_is_an_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        screen = ScreenSettings(port=taken.getsockname()[1])
        with (
            pytest.raises(InputError, match="screen: cannot listen"),
            running("probe", tmp_path, screen=screen),
        ):
            pass
