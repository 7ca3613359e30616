"""Fetching an encoder from a hub on loopback, and a real encoder if one has been downloaded."""

import json
import os
import subprocess
import sys
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest

import sparsewords as sw
from sparsewords.encoders.files import DOWNLOADED, EXAMPLE, ONNX_COPY

COMMIT = "a" * 40


@pytest.fixture
def hub(tiny, tmp_path):
    """It has one model, acme/tiny, which also holds code and a pickle."""
    files = {path.relative_to(tiny.folder).as_posix(): path.read_bytes() for path in tiny.folder.rglob("*.*")}
    files |= {"modeling.py": b"raise SystemExit", "pytorch_model.bin": b"a pickle"}
    fetched = set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            name = path.partition(f"/resolve/{COMMIT}/")[2]
            if "acme/tiny" not in path:
                return self.send_error(401)
            if name:
                fetched.add(name)
                body = files[name]
            elif "/tree/" in path:
                entries = [
                    {"type": "file", "path": n, "size": len(b), "oid": sha1(b).hexdigest()} for n, b in files.items()
                ]
                body = json.dumps(entries).encode()
            else:
                body = json.dumps(
                    {"id": "acme/tiny", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
                ).encode()
            self.send_response(200)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    settings = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "cache")}
    others = {
        key: value for key, value in os.environ.items() if not key.startswith("HF_") and "proxy" not in key.lower()
    }
    (tmp_path / "words.txt").write_text("card")

    def distil(name):
        line = [sys.executable, "-m", "sparsewords", "distil", name, "--words", "words.txt", "-o", "model", "--json"]
        return subprocess.run(line, cwd=tmp_path, env=others | settings, capture_output=True, text=True, check=False)

    def stop():
        server.shutdown()
        server.server_close()

    yield SimpleNamespace(distil=distil, fetched=fetched, stop=stop)
    stop()


def test_only_data_is_fetched_and_then_no_network_is_needed(hub):
    expected = {"model": "acme/tiny", "revision": COMMIT, "pooling": "mean"}
    assert json.loads(hub.distil("acme/tiny").stdout)["encoder"] == expected
    assert hub.fetched == {"onnx/model.onnx", "tokenizer.json", "modules.json", "1_Pooling/config.json"}
    hub.stop()
    assert json.loads(hub.distil("acme/tiny").stdout)["encoder"] == expected


def test_a_wrong_name_and_a_missing_network_get_different_advice(hub):
    assert f"give a full name, such as {EXAMPLE}" in hub.distil("acme/tinny").stderr
    hub.stop()
    assert "check the network" in hub.distil("acme/tiny").stderr


def test_a_real_encoder():
    try:
        folder = huggingface_hub.snapshot_download(ONNX_COPY, allow_patterns=DOWNLOADED, local_files_only=True)
    except OSError:
        pytest.skip(f"needs {ONNX_COPY}, which `make encoder` downloads")
    pairs = {"refund": "reimbursement", "physician": "doctor", "new_york": "manhattan", "car": "automobile"}
    with pytest.warns(sw.SparsewordsWarning, match="their mean is taken"):
        vectors = sw.distil(folder, [*pairs, *pairs.values()], common_words=100)
    assert vectors.dim == 384
    assert {word: vectors.most_similar(word)[0].word for word in pairs} == pairs
