"""Downloads, from a stand-in on this machine that plays Movebank's documented replies."""

import base64
import hashlib
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import httpx
import pandas as pd
import pytest
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app
from movecleaner.io.read import login, service

NAME, SECRET = "kim_field", "s3cret-word"
BASIC = base64.b64encode(f"{NAME}:{SECRET}".encode()).decode()
TERMS = b"<html><style>p {}</style><p>Cite the <b>owner</b> &amp; ask\x1b first.</p></html>"
EVENTS = (
    b"event_id,timestamp,location_long,location_lat,gps_hdop,visible,deployment_id,"
    b"individual_local_identifier,tag_local_identifier\r\n"
    b'1,2024-03-13 10:00:00.000,9.05,47.75,1.5,true,,"","t1"\r\n'
    b'2,2024-03-14 10:00:00.000,9.06,47.75,1.5,true,31,"007","t1"\r\n'
    b'3,2024-03-14 11:00:00.000,9.07,47.75,9.5,false,31,"007","t1"\r\n'
    b'4,2024-03-14 10:00:00.000,9.08,47.75,,true,32,"Bo, Jr","t2"\r\n'
)
TABLES = {
    "individual": b'id,local_identifier\r\n11,"007"\r\n12,"Bo, Jr"\r\n',
    "tag": b"id,local_identifier\r\n21,t1\r\n22,t2\r\n",
    "deployment": b"id,local_identifier,deploy_on_timestamp,deploy_off_timestamp\r\n"
    b"31,=d1,2024-03-14 00:00:00.000,2024-04-01 00:00:00.000\r\n32,d2,2024-03-14 00:00:00.000,\r\n",
    "id,tag_id,individual_id": b"id,tag_id,individual_id\r\n32,22,12\r\n31,21,11\r\n",
}


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        server, query = self.server, dict(parse_qsl(urlsplit(self.path).query))
        server.requests.append(query)
        server.overlapped |= server.busy.locked()
        with server.busy:
            threading.Event().wait(0.002)
        if self.headers["Authorization"] not in server.logins:
            self.send(f"<p>Unknown: {self.headers['Authorization']}</p>".encode(), 401)
        elif server.has_terms and "license-md5" not in query:
            self.send(TERMS, headers={"accept-license": "true", "Set-Cookie": "session=1"})
        elif server.has_terms and (query["license-md5"], self.headers["Cookie"]) != (
            hashlib.md5(TERMS).hexdigest(),
            "session=1",
        ):
            self.send(b"<p>Wrong hash</p>", 403)
        elif query["entity_type"] == "event":
            self.send(**(server.replies.pop(0) if server.replies else {"body": EVENTS}))
        else:
            server.has_terms = False
            self.send(TABLES[query.get("attributes", query["entity_type"])])

    def send(self, body, status=200, headers=(), length="true", wait_s=0):
        if wait_s:
            threading.Event().wait(wait_s)
            return
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        if length:
            self.send_header("Content-Length", len(body) if length == "true" else length)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        vars(server).update(requests=[], replies=[], has_terms=False, logins=[f"Basic {BASIC}"])
        vars(server).update(busy=threading.Lock(), overlapped=False)
        url = f"http://127.0.0.1:{server.server_port}/direct-read"
        monkeypatch.setattr(service, "URL", url)
        monkeypatch.setattr(service, "WAITS_S", (0, 0, 0))
        monkeypatch.setattr(login.keyring, "get_credential", lambda *_: None)
        monkeypatch.setattr(login, "can_ask", lambda: False)
        monkeypatch.setenv("MOVEBANK_URL", url)
        monkeypatch.setenv("MOVEBANK_USERNAME", NAME)
        monkeypatch.setenv("MOVEBANK_PASSWORD", SECRET)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def log_out(monkeypatch):
    monkeypatch.delenv("MOVEBANK_USERNAME")
    monkeypatch.delenv("MOVEBANK_PASSWORD")


def test_a_study_comes_with_its_quality_marks_and_deployments(caplog):
    caplog.set_level(logging.DEBUG)
    fixes = mc.read_movebank(7)
    assert fixes.move.track_id[1:].tolist() == ["007", "007", "Bo, Jr"]
    assert fixes["deploy_off_timestamp"][1] == pd.Timestamp("2024-04-01", tz="UTC")
    assert fixes.move.tracks()[0].quality["dop"].tolist() == [1.5]
    judged = fixes.move.clean_track([mc.Limit("hdop", max=99)], remove=False)
    assert judged["fix_status"].tolist() == ["outside_deployment", "kept", "marked", "kept"]
    for secret in NAME, SECRET, BASIC:
        assert secret not in caplog.text + str(judged.attrs)


def test_filters_are_sent_as_documented(server):
    fixes = mc.read_movebank("7", "007", "2024-03-14 01:00+01:00", "2024-03-15", ["GPS", "atlas"])
    assert server.requests[-1] == {
        "entity_type": "event",
        "study_id": "7",
        "attributes": "all",
        "sensor_type_id": "653,4342918458",
        "timestamp_start": "20240314000000000",
        "timestamp_end": "20240315235959999",
        "individual_local_identifier": "007",
    }
    assert fixes["event_id"].tolist() == [2, 3]
    assert mc.read_movebank(7, animals=["Bo, Jr"])["event_id"].tolist() == [4]


def test_every_sensor_with_positions_is_asked_for_until_the_very_time(server):
    mc.read_movebank(7, end="20240315T1405")
    assert {"653", "397", "2365682"} < set(server.requests[-1]["sensor_type_id"].split(","))
    assert server.requests[-1]["timestamp_end"] == "20240315140500000"


def test_animals_without_a_name_keep_their_fixes_apart(server, monkeypatch):
    monkeypatch.setitem(TABLES, "individual", b'id,local_identifier\r\n11,""\r\n12,\r\n')
    server.replies = [{"body": EVENTS.replace(b"007", b"").replace(b"Bo, Jr", b"")}] * 2
    judged = mc.read_movebank(7).move.clean_track([mc.Limit("hdop", max=99)], remove=False)
    assert judged["fix_status"].tolist() == ["outside_deployment", "kept", "marked", "kept"]
    assert judged.move.track_id[2:].tolist() == ["individual 11", "individual 12"]
    assert mc.read_movebank(7, "individual 12")["event_id"].tolist() == [4]
    assert "individual_local_identifier" not in server.requests[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"study_id": "storks"}, "Give the number"),
        ({"animals": "Cy"}, "no animal 'Cy'. It has '007'"),
        ({"sensors": "sonar"}, "no sensor 'sonar'"),
        ({"start": "03/04/2024"}, "Write it as"),
        ({"start": "2024-03-02", "end": "2024-03-01"}, "after end"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(mc.InputError, match=message):
        mc.read_movebank(**{"study_id": 7} | options)


def test_terms_are_shown_and_accepted_only_on_the_users_word(server, monkeypatch, capsys):
    server.has_terms = True
    with pytest.raises(mc.InputError, match=r"(?s)Cite the owner & ask first\..*accept_licence"):
        mc.read_movebank(7)
    monkeypatch.setattr(login, "can_ask", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: "")
    with pytest.raises(mc.InputError, match="did not accept"):
        mc.read_movebank(7)
    assert not any("license-md5" in query for query in server.requests)
    monkeypatch.setattr("builtins.input", lambda _: "y")
    assert len(mc.read_movebank(7)) == 4
    assert "Cite the owner" in capsys.readouterr().err
    server.has_terms = True
    monkeypatch.setattr(login, "can_ask", lambda: False)
    assert len(mc.read_movebank(7, accept_licence=True)) == 4
    assert "Cite the owner" in capsys.readouterr().err


def test_the_login_may_come_from_the_keyring_or_a_prompt_or_not_at_all(server, monkeypatch):
    log_out(monkeypatch)
    with pytest.raises(mc.InputError, match="wants a login"):
        mc.read_movebank(7)
    with monkeypatch.context() as patch:
        stored = SimpleNamespace(username=NAME, password=SECRET)
        patch.setattr(login.keyring, "get_credential", lambda *_: stored)
        assert len(mc.read_movebank(7)) == 4
    with monkeypatch.context() as patch:
        patch.setattr(login, "can_ask", lambda: True)
        patch.setattr("builtins.input", lambda _: NAME)
        patch.setattr(login, "getpass", lambda _: SECRET)
        assert len(mc.read_movebank(7)) == 4
    server.logins = [None]
    assert len(mc.read_movebank(7)) == 4


def test_a_refused_login_is_not_tried_again_or_repeated(server):
    server.logins = []
    with pytest.raises(mc.InputError, match="refused the login") as refusal:
        mc.read_movebank(7)
    assert len(server.requests) == 1
    assert not any(secret in str(refusal.value) for secret in (NAME, SECRET, BASIC))


SHORT = EVENTS[: EVENTS.index(b"4,2024")]
PASSING = {
    "error": ({"body": b"<html>Oops</html>", "status": 500}, "error 500"),
    "busy": ({"body": b"", "status": 429}, "error 429"),
    "page": ({"body": b"<html>Maintenance</html>"}, "web page"),
    "page at the end": ({"body": SHORT + b"<html>Oops</html>"}, "web page"),
    "cut": ({"body": SHORT, "length": len(EVENTS)}, "was cut"),
    "cut, of no stated length": ({"body": EVENTS[:-6], "length": None}, "was cut"),
    "cut inside a number": ({"body": b"timestamp,location_lat\r\n2024-03-13,47.7"}, "was cut"),
    "slow": ({"body": b"", "wait_s": 0.4}, "in time"),
}


@pytest.mark.parametrize(("reply", "message"), PASSING.values(), ids=list(PASSING))
def test_a_fault_is_tried_again_and_never_gives_a_shorter_study(
    server, monkeypatch, reply, message
):
    if "wait_s" in reply:
        monkeypatch.setattr(service, "TIMEOUT", httpx.Timeout(0.2))
    server.replies = [reply] * 5
    with pytest.raises(mc.InputError, match=f"4 attempts.*{message}"):
        mc.read_movebank(7)
    assert len(mc.read_movebank(7)) == 4


def test_a_reply_of_no_stated_length_must_come_twice(server):
    server.replies = [{"body": body, "length": None} for body in (SHORT, EVENTS, EVENTS)]
    assert len(mc.read_movebank(7)) == 4


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"body": b"<p>No</p>", "status": 403}, "no access to study 7"),
        ({"body": b"<p>No data available.</p>"}, "no access to study 7"),
        ({"body": b"<p>No data are available for download.</p>"}, "no access to study 7"),
        ({"body": b"", "status": 302, "headers": {"Location": "/other"}}, "status 302"),
        ({"body": EVENTS.splitlines(keepends=True)[0]}, "no positions"),
    ],
)
def test_a_final_answer(server, reply, message):
    server.replies = [reply]
    with pytest.raises(mc.InputError, match=message):
        mc.read_movebank(7)


def test_threads_make_one_request_at_a_time(server):
    with ThreadPoolExecutor(3) as pool:
        assert [len(fixes) for fixes in pool.map(mc.read_movebank, [7, 8, 9])] == [4] * 3
    assert not server.overlapped


def test_the_command_writes_all_or_nothing(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = ["download", "7", "-o", "study.csv", "--deployments", "periods.csv"]
    server.replies = [PASSING["cut"][0]] * 4
    assert CliRunner().invoke(app, arguments).exit_code == 1
    assert not list(tmp_path.iterdir())
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert mc.read("study.csv").move.track_id[1:].tolist() == ["007", "007", "Bo, Jr"]
    periods = pd.read_csv("periods.csv", dtype=str)
    assert periods.iloc[0].tolist()[:4] == ["007", "t1", "'=d1", "2024-03-14 00:00:00.000"]
    assert not any(SECRET in path.read_text() for path in tmp_path.iterdir())
