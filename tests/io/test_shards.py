"""Files at URLs, from servers on loopback."""

import io
import re
import traceback
import zipfile

import file_servers
import fsspec
import pytest
from file_servers import PASSWORD
from fsspec.implementations.memory import MemoryFileSystem
from helpers import recorded_warnings, topic_lines, train
from in_process_team import in_process

import sparsewords as sw
from sparsewords.io.shards import whole_files

LONG = "\n".join(topic_lines(12000)).encode()
FILES = {"a.txt": b"one two\n", "b c.txt": b"three four\n", "long.text": LONG, "sub/d.txt": b"five six\n"}
HIDDEN = {".e.txt": b"hidden\n", ".git/f.txt": b"hidden\n"}


def contents(url):
    return [stream.read() for file in whole_files(url) for stream in file.streams()]


@pytest.fixture
def texts(write, tmp_path):
    for name, content in (FILES | HIDDEN).items():
        write(f"texts/{name}", content)
    return tmp_path / "texts"


@pytest.fixture(params=["http", "ftp", "sftp"])
def site(request, texts, tmp_path, monkeypatch):
    # Paramiko would otherwise offer the keys of whoever runs the tests.
    monkeypatch.setitem(fsspec.config.conf, "sftp", {"allow_agent": False, "look_for_keys": False})
    with getattr(file_servers, request.param)(tmp_path) as url:
        yield url


@pytest.mark.parametrize(
    ("place", "names"),
    [
        ("/texts", list(FILES)),
        ("/texts/", list(FILES)),
        ("/", list(FILES)),
        ("/texts/a.txt", ["a.txt"]),
        ("/texts/*.txt", ["a.txt", "b c.txt"]),
        ("/te*/*/*.txt", ["sub/d.txt"]),
        ("/texts/**/*.txt", ["a.txt", "b c.txt", "sub/d.txt"]),
    ],
)
def test_a_url_names_a_file_a_folder_or_a_pattern(site, place, names):
    assert contents(site + place) == [FILES[name] for name in names]


def test_workers_divide_a_remote_folder(site, texts):
    with in_process() as teams:
        vectors = train(f"{site}/texts", ray="here", workers=3, epochs=1, dim=8)
    assert dict(zip(vectors.words, vectors.counts.tolist(), strict=True)) == sw.count_words(texts)
    lengths = [len(worker._ids) for worker in teams[0].workers]
    assert min(lengths) > 0.9 * max(lengths)


def test_a_link_to_a_file_is_followed(site, texts):
    (texts / "sub/link.txt").symlink_to(texts / "long.text")
    assert contents(f"{site}/texts/sub") == [FILES["sub/d.txt"], LONG]


def test_an_ftp_link_is_not_cut_to_the_length_of_its_target_path(texts, monkeypatch):
    # A server without this command, such as vsftpd, is listed as by ls -l.
    monkeypatch.delitem(file_servers.FTPHandler.proto_cmds, "MLSD")
    with file_servers.ftp(texts) as site:
        assert contents(site) == list(FILES.values())
        (texts / "link.txt").symlink_to("long.text")
        for place in (site, f"{site}/link.txt"):
            with pytest.raises(sw.InputError, match=r"link\.txt: .* size"):
                whole_files(place)


def test_a_server_without_ranges_gives_each_file_whole(texts, monkeypatch):
    # The file must be longer than the block that fsspec asks for at a time.
    monkeypatch.setattr("fsspec.implementations.http.DEFAULT_BLOCK_SIZE", 1000)
    with file_servers.http(texts, file_servers.WholeFiles) as site, in_process(), recorded_warnings() as messages:
        vectors = sw.train(site, ray="here", workers=2, min_count=1, epochs=1, dim=8, threads=1)
    assert dict(zip(vectors.words, vectors.counts.tolist(), strict=True)) == sw.count_words(texts)
    assert any("the others will wait" in message for message in messages)
    assert PASSWORD not in str([messages, vectors.metadata])


def test_an_index_page_gives_only_the_files_below_it(texts):
    links = ["?C=N;O=D", "#top", "/", "../", "./", "mailto:a@b", "./a.txt", "a.txt", "/texts/sub/", "../other.txt"]
    (texts / "index.html").write_text("".join(f'<a href="{link}">link</a>' for link in links))
    with file_servers.http(texts.parent) as site:
        assert contents(f"{site}/texts/") == [FILES["a.txt"], FILES["sub/d.txt"]]
        assert contents(f"{site}/texts/index.html") == [(texts / "index.html").read_bytes()]


def test_a_folder_that_cannot_be_listed_is_not_left_out(texts):
    class Refusing(file_servers.Ranges):
        def list_directory(self, path):
            return self.send_error(403) if "sub" in self.path else super().list_directory(path)

    with file_servers.http(texts, Refusing) as site, pytest.raises(sw.InputError, match="403"):
        whole_files(site)


@pytest.mark.parametrize("place", ["/missing.txt", "/texts/*.csv"])
def test_an_error_shows_no_password(site, place):
    with pytest.raises(sw.InputError, match=r"127\.0\.0\.1.*no (such )?file") as caught:
        whole_files(site + place)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


def test_a_refused_password_is_named_as_the_cause(site):
    with pytest.raises(sw.InputError, match=r"Unauthorized|Authentication failed") as caught:
        whole_files(site.replace(PASSWORD, "mistyped") + "/texts")
    assert "mistyped" not in str(caught.value)


@pytest.mark.parametrize("mark", "/?#")
@pytest.mark.parametrize("scheme", ["http", "ftp"])
def test_a_password_that_breaks_the_url_is_not_shown(scheme, mark, monkeypatch):
    monkeypatch.setattr(fsspec, "url_to_fs", lambda url: pytest.fail("the user's name would be taken for the host"))
    with pytest.raises(sw.InputError, match="FSSPEC_") as caught:
        whole_files(f"{scheme}://reader:left{mark}right@127.0.0.1/texts")
    assert not re.search("left|right", str(caught.value))


def test_credentials_can_come_from_the_configuration_of_fsspec(site, monkeypatch):
    scheme = site.partition(":")[0]
    if scheme == "http":
        login = {"client_kwargs": {"headers": {"Authorization": file_servers.AUTHORIZATION}}}
    else:
        login = {"username": file_servers.USER, "password": PASSWORD}
    monkeypatch.setitem(fsspec.config.conf, scheme, fsspec.config.conf.get(scheme, {}) | login)
    assert contents(f"{scheme}://{site.partition('@')[2]}/texts") == list(FILES.values())


def test_a_stream_is_named_without_its_password_or_signature(texts):
    with file_servers.http(texts) as site:
        (file,) = whole_files(f"{site}/a.txt?signature=abc")
        with file.open() as stream:
            assert stream.name == f"http://***@{site.partition('@')[2]}/a.txt"


def test_a_pattern_reaches_into_a_remote_archive(site, tmp_path):
    with zipfile.ZipFile(tmp_path / "texts.zip", "w") as archive:
        for name, content in FILES.items():
            archive.writestr(name, content)
    assert contents(f"zip://*.txt::{site}/texts.zip") == [FILES["a.txt"], FILES["b c.txt"]]
    assert contents(f"zip://sub::{site}/texts.zip") == [FILES["sub/d.txt"]]


def test_a_short_read_is_not_the_end_of_the_file(monkeypatch):
    class Trickle(io.BytesIO):
        def read(self, size):
            return super().read(min(size, 1000))

    monkeypatch.setattr(MemoryFileSystem, "store", {})
    MemoryFileSystem().pipe("/long.txt", LONG)
    monkeypatch.setattr(MemoryFileSystem, "_open", lambda *_, **__: Trickle(LONG))
    assert contents("memory://long.txt") == [LONG]


def test_a_file_that_became_shorter_is_an_error(write):
    (file,) = whole_files(write("a.txt", "one two three"))
    write("a.txt", "one")
    with pytest.raises(sw.InputError, match="became shorter"):
        list(file.streams())
