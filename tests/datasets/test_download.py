import threading
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evcore.datasets import download as module
from evcore.datasets.download import download, public_url
from evcore.errors import InputError

BODY = b"input,expected\nq,a\n"
REPLIES = {
    "/cases.csv": (200, {"Content-Type": "text/plain"}),
    "/typed": (200, {"Content-Type": "application/x-ndjson; charset=utf-8"}),
    "/named": (200, {"Content-Disposition": 'attachment; filename="../../x.TSV"'}),
    "/moved": (302, {"Location": "/cases.csv"}),
    "/loop.csv": (302, {"Location": "/loop.csv?token=secret"}),
    "/gone.csv": (404, {}),
    "/page.csv": (200, {"Content-Type": "text/html"}),
    "/untyped": (200, {}),
    "/half.csv": (200, {"Content-Length": "500"}),
    "/huge.csv": (200, {"Content-Length": "9000000000"}),
    "/endless.csv": (200, {}),
    "/silent.csv": (200, {}),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        status, headers = REPLIES[path]
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(BODY)
            while path == "/endless.csv":
                self.wfile.write(BODY * 100)
            if path == "/silent.csv":
                self.rfile.read()


@pytest.fixture(scope="module")
def host():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("name", ["cases.csv", "typed.jsonl", "named.tsv", "moved.csv"])
def test_the_file_is_named_for_its_format(host, tmp_path, name):
    address = name if name == "cases.csv" else name.partition(".")[0]
    path = download(f"http://{host}/{address}?x=1.json", tmp_path)
    assert (path, path.read_bytes()) == (tmp_path / name, BODY)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gone.csv", "HTTP 404"),
        ("loop.csv", "too many redirects"),
        ("page.csv", "is a web page"),
        ("untyped", "Cannot tell the format"),
        ("half.csv", "broke off"),
        ("huge.csv", "larger than the limit"),
        ("endless.csv", "larger than the limit"),
        ("silent.csv", "silent"),
    ],
)
def test_a_failure_shows_no_secret_and_leaves_no_file(host, tmp_path, monkeypatch, name, message):
    monkeypatch.setattr(module, "MAX_FILE", 100_000)
    monkeypatch.setattr(module, "SILENCE_SECONDS", 0.2 if name == "silent.csv" else 30)
    url = f"http://user:secret@{host}/{name}?token=secret"
    with pytest.raises(InputError, match=message) as caught:
        download(url, tmp_path)
    assert f"http://{host}/{name}" in str(caught.value)
    assert "=secret" not in "".join(traceback.format_exception(caught.value))
    assert "secret" not in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_a_transfer_that_never_ends_is_given_up(host, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "TOTAL_SECONDS", 0)
    with pytest.raises(InputError, match="takes longer"):
        download(f"http://{host}/endless.csv", tmp_path)


def test_only_http_is_fetched(tmp_path):
    with pytest.raises(InputError, match="not a valid http"):
        download((tmp_path / "a.csv").as_uri(), tmp_path)


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("https://me:p@ss@example.com:8/a.csv?key=1#x", "https://example.com:8/a.csv"),
        ("https://me:pa/s#s@example.com/a.csv", "https://example.com/a.csv"),
        ("https://token@example.com/a.csv", "https://example.com/a.csv"),
        ("https://example.com:8/pkg@1.0/a.csv?to=a@b", "https://example.com:8/pkg@1.0/a.csv"),
        ("http://[::1]:8/a@b.csv", "http://[::1]:8/a@b.csv"),
    ],
)
def test_public_url(url, public):
    assert public_url(url) == public
