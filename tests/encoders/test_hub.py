"""Fetching an encoder from a hub on loopback, and a real encoder if one has been downloaded."""

import errno
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock
from urllib.parse import unquote

import huggingface_hub
import pytest

import sparsewords as sw
from sparsewords.encoders.files import EXAMPLE, ONNX_COPY, PROMPTS, locate

COMMIT = "a" * 40
# The hub's client waits between its tries.
IMPATIENT = (
    "import runpy, time; time.sleep = lambda seconds: None; runpy.run_module('sparsewords', run_name='__main__')"
)


@pytest.fixture
def hub(tiny, tmp_path):
    """It has one model, acme/tiny, which also holds code and a pickle. `faults` spoils a file's next transfers."""
    fetched = set()
    faults = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(self.path.partition("?")[0])
            name = path.partition(f"/resolve/{COMMIT}/")[2]
            if "acme/tiny" not in path:
                return self.send_error(401)
            files = {each.relative_to(tiny.folder).as_posix(): each.read_bytes() for each in tiny.folder.rglob("*.*")}
            files |= {"modeling.py": b"raise SystemExit", "pytorch_model.bin": b"a pickle"}
            fault = faults.get(name) if self.command == "GET" else None
            if fault == "refused":
                return self.send_error(400)
            if name and name not in files:
                self.send_response(404)
                self.send_header("X-Error-Code", "EntryNotFound")
                return self.end_headers()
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
            start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
            self.send_response(206 if start else 200)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", sha1(body).hexdigest())
            if fault != "short":
                self.send_header("Content-Length", str(len(body) - start))
            self.end_headers()
            return self.wfile.write(body[start : len(body) // 2 if fault else None] * (self.command == "GET"))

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

    def distil(name, **more):
        line = [sys.executable, "-c", IMPATIENT, "distil", name, "--words", "words.txt", "-o", "model", "--json"]
        return subprocess.run(
            line, cwd=tmp_path, env=others | settings | more, capture_output=True, text=True, check=False
        )

    def stop():
        server.shutdown()
        server.server_close()

    yield SimpleNamespace(distil=distil, fetched=fetched, faults=faults, stop=stop, cache=tmp_path / "cache")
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


def assert_fails(result, *parts):
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    message = " ".join(result.stderr.split()).rpartition("acme/tiny: ")
    assert message[1]
    for part in parts:
        assert part in message[2]


@pytest.mark.parametrize("location", ["model.onnx.data", "./parts/weights[0].bin"])
def test_the_networks_data_and_prompt_are_fetched_and_cached(location, hub, tiny, write, tmp_path):
    tiny.configure(prompts={"query": "zebra "}, default_prompt_name="query")
    expected = sw.distil(tiny.folder, ["card"])["card"]
    write(f"tiny/onnx/{location}", tiny.keep_weights_at(location))
    write("tiny/onnx/model.onnx_data", b"of no network")
    assert json.loads(hub.distil("acme/tiny").stdout)["encoder"]["prompt"] == "zebra "
    assert "onnx/model.onnx_data" not in hub.fetched
    hub.stop()
    (tmp_path / "model").unlink()
    assert hub.distil("acme/tiny").returncode == 0
    assert sw.load(tmp_path / "model")["card"] == pytest.approx(expected, abs=1e-5)


def test_data_that_is_absent_or_outside_the_model_is_named(hub, tiny):
    tiny.keep_weights_at("lost.bin")
    assert_fails(hub.distil("acme/tiny"), "needs 'onnx/lost.bin'")
    shutil.rmtree(hub.cache)
    tiny.keep_weights_at("../pytorch_model.bin")
    assert_fails(hub.distil("acme/tiny"), "no file inside")
    assert "pytorch_model.bin" not in hub.fetched


@pytest.mark.parametrize(
    ("file", "fault", "cause"),
    [
        ("onnx/model.onnx", "dropped", "Error|IncompleteRead"),
        ("onnx/weights.bin", "short", "size"),
        ("modules.json", "refused", "400"),
        (PROMPTS, "dropped", "Error|IncompleteRead"),
    ],
)
def test_a_failed_download_is_explained_and_never_used(file, fault, cause, hub, tiny, write, tmp_path):
    tiny.configure(prompts={"query": "zebra "}, default_prompt_name="query")
    write("tiny/onnx/weights.bin", tiny.keep_weights_at("weights.bin"))
    hub.faults[file] = fault
    result = hub.distil("acme/tiny")
    assert_fails(result, "could not be fetched")
    assert re.search(cause, result.stderr.rpartition("could not be fetched")[2])
    assert_fails(hub.distil("acme/tiny", HF_HUB_OFFLINE="1"), "could not be fetched")
    hub.faults.clear()
    assert hub.distil("acme/tiny").returncode == 0
    assert sw.load(tmp_path / "model")["card"] == pytest.approx(sw.distil(tiny.folder, ["card"])["card"], abs=1e-5)


def test_a_cache_without_the_prompts_still_serves_and_is_completed(hub, tiny):
    tiny.configure(prompts={"query": "zebra "}, default_prompt_name="query")
    hub.distil("acme/tiny")
    cached = next(hub.cache.rglob(f"snapshots/*/{PROMPTS}"))
    cached.resolve().unlink()
    cached.unlink(missing_ok=True)
    assert "prompt" not in json.loads(hub.distil("acme/tiny", HF_HUB_OFFLINE="1").stdout)["encoder"]
    hub.faults[PROMPTS] = "refused"
    assert "without any prompt" in " ".join(hub.distil("acme/tiny").stderr.split())
    hub.faults.clear()
    assert json.loads(hub.distil("acme/tiny").stdout)["encoder"]["prompt"] == "zebra "


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (RuntimeError("reset at /file?Signature=secret now"), r"RuntimeError: reset at /file now\); check the network"),
        (OSError(errno.ENOSPC, "No space left"), "No space left.*free some space"),
    ],
)
def test_any_failure_of_the_client_is_an_input_error(error, message, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "snapshot_download", Mock(side_effect=[error, FileNotFoundError()]))
    with pytest.raises(sw.InputError, match=f"acme/tiny: .*{message}"):
        locate("acme/tiny")


def test_a_real_encoder():
    network = huggingface_hub.try_to_load_from_cache(ONNX_COPY, "onnx/model.onnx")
    if not isinstance(network, str):
        pytest.skip(f"needs {ONNX_COPY}, which `make encoder` downloads")
    folder = Path(network).parent.parent
    pairs = {"refund": "reimbursement", "physician": "doctor", "new_york": "manhattan", "car": "automobile"}
    with pytest.warns(sw.SparsewordsWarning, match="their mean is taken"):
        vectors = sw.distil(folder, [*pairs, *pairs.values()], common_words=100)
    assert vectors.dim == 384
    assert {word: vectors.most_similar(word)[0].word for word in pairs} == pairs
