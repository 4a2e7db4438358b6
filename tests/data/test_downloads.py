"""The examples that download, against a server on loopback that stands in for their hosts."""

import hashlib
import io
import json
import socket
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from sklearn.datasets import _openml, _twenty_newsgroups

from hierviz import InputError
from hierviz.data.tables import downloading
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.trees.samples import sample_tree

pytestmark = pytest.mark.parametrize("key", ["mnist", "newsgroups"])

TOPICS = sample_tree("newsgroups.txt").leaves[:2]
LOGIN_PAGE = b"<!doctype html><title>Guest network</title><form>Please log in</form>"


def posts():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for side, n_posts in (("train", 3), ("test", 1)):
            for topic, words in zip(TOPICS, (b"shared first", b"shared second"), strict=True):
                for number in range(n_posts):
                    member = tarfile.TarInfo(f"20news-bydate-{side}/{topic}/{number}")
                    member.size = len(words)
                    archive.addfile(member, io.BytesIO(words))
    return buffer.getvalue()


def digits(address):
    """OpenML's answers for images of 2 × 2 pixels, of which the first gives the digit away."""
    pixels = [f"pixel{number}" for number in range(4)]
    lines = ["@relation mnist", *(f"@attribute {name} real" for name in pixels)]
    lines += ["@attribute class {0,1,2,3,4,5,6,7,8,9}", "@data", *(f"{n % 10},0,0,9,{n % 10}" for n in range(70_000))]
    arff = "\n".join(lines).encode()
    description = {"id": "1", "name": "mnist_784", "version": "1", "status": "active", "format": "ARFF", "file_id": "1"}
    description |= {"url": f"{address}/data/v1/download/1", "md5_checksum": hashlib.md5(arff).hexdigest()}
    plain = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    features = [{"name": name, "data_type": "numeric", "is_target": "false"} for name in pixels]
    features.append({"name": "class", "data_type": "nominal", "is_target": "true"})
    answers = {
        "/search/mnist_784/data_version/1": {"data": {"dataset": [{"did": 1, "version": 1}]}},
        "/info/1": {"data_set_description": description},
        "/features/1": {"data_features": {"feature": [plain | one | {"index": n} for n, one in enumerate(features)]}},
        "/qualities/1": {"data_qualities": {"quality": [{"name": "NumberOfInstances", "value": "70000"}]}},
    }
    return {path: json.dumps(answer).encode() for path, answer in answers.items()} | {"/data/v1/download/1": arff}


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        manner, body = self.server.manner, self.server.files[self.path]
        is_bulk = self.path in ("/posts", "/data/v1/download/1")
        if manner == "hangs":
            self.server.closing.wait()
            return
        if manner == "sends a login page" or (manner == "sends a login page for the bulk" and is_bulk):
            body = LOGIN_PAGE
        self.send_response(403 if manner == "refuses" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if manner == "hangs halfway" else body)
        if manner == "hangs halfway":
            self.server.closing.wait()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def host(monkeypatch):
    look_up = socket.getaddrinfo

    def only_loopback(name, *arguments, **options):
        if name != "127.0.0.1":
            pytest.fail(f"{name} would have been contacted")
        return look_up(name, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        server.manner, server.closing, server.files = (
            "answers",
            threading.Event(),
            digits(address) | {"/posts": posts()},
        )
        paths = {"_SEARCH_NAME": "search", "_DATA_INFO": "info", "_DATA_FEATURES": "features"}
        prefix = address + "/"
        if hasattr(_openml, "_OPENML_PREFIX"):  # scikit-learn 1.6 keeps the host apart
            monkeypatch.setattr(_openml, "_OPENML_PREFIX", prefix)
            prefix = ""
        for name, path in (paths | {"_DATA_QUALITIES": "qualities"}).items():
            monkeypatch.setattr(_openml, name, f"{prefix}{path}/{{}}")
        checksum = hashlib.sha256(server.files["/posts"]).hexdigest()
        archive = _twenty_newsgroups.ARCHIVE._replace(url=f"{address}/posts", checksum=checksum)
        monkeypatch.setattr(_twenty_newsgroups, "ARCHIVE", archive)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def assert_loads(key):
    data = EXAMPLES[key].load()
    if key == "mnist":
        assert (len(data), data.is_test.sum(), data.image_shape) == (6_000, 1_000, (2, 2))
        assert list(data.X["pixel 0,0"]) == list(map(float, data.y))
    else:
        assert (len(data), data.is_test.sum()) == (8, 2)
        assert data.X.toarray().tolist() == [[topic == TOPICS[0], topic == TOPICS[1], 1] for topic in data.y]


def test_a_download_is_kept(host, key):
    assert_loads(key)
    host.manner = "refuses"
    assert_loads(key)


@pytest.mark.parametrize(
    ("manner", "cause"),
    [
        ("refuses", "refused, with status 403"),
        ("hangs", "sent nothing for 0.2 seconds"),
        ("hangs halfway", "sent nothing for 0.2 seconds"),
        ("sends a login page", "login page"),
        ("sends a login page for the bulk", "login page"),
    ],
)
def test_a_failure_names_its_cause_and_spoils_no_later_try(host, key, monkeypatch, manner, cause):
    host.manner = manner
    with monkeypatch.context() as patch, pytest.raises(InputError, match=f"could not be downloaded.*{cause}"):
        if "hangs" in manner:
            patch.setattr(downloading, "SILENT_SECONDS", 0.2)
        EXAMPLES[key].load()
    assert socket.getdefaulttimeout() is None
    host.manner = "answers"
    assert_loads(key)


def test_a_refused_connection_gets_a_message(host, key):
    host.shutdown()
    host.server_close()
    with pytest.raises(InputError, match=r"could not be downloaded\. Check the network connection"):
        EXAMPLES[key].load()


def test_a_folder_that_cannot_be_made_is_named(host, key, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HIERVIZ_DATA_DIR", str(tmp_path / "file"))
    with pytest.raises(InputError, match=r"Cannot save to .*downloads"):
        EXAMPLES[key].load()
