import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import pytest

import sparsewords as sw
from sparsewords.io import streams
from sparsewords.io.streams import Text, one_stream

LINES = ["Le café était très naïf.", "Grüße aus Köln – 20 €", "the end"]


def lines_of(path, encoding=None):
    with one_stream(path) as stream:
        return list(Text(stream, encoding).lines())


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.mark.parametrize("chunk", [1, 3, 1000])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_forms_and_line_ends(write, monkeypatch, encoding, ending, chunk):
    monkeypatch.setattr(streams, "CHUNK_BYTES", chunk)
    monkeypatch.setattr(streams, "SAMPLE_BYTES", 48)
    assert lines_of(write("a", ending.join(LINES).encode(encoding))) == LINES


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda data: zipped({"a/b.txt": gzip.compress(data), "__MACOSX/._b": "x"}),
    ],
)
def test_compression_is_recognised_by_content(write, pack):
    packed = pack("\n".join(LINES * 20_000).encode())
    assert lines_of(write("a.txt", packed)) == LINES * 20_000
    with pytest.raises(sw.InputError, match=r"a\.txt.*truncated"):
        lines_of(write("a.txt", packed[:-30]))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "\n".join(LINES)),
        ("cp1252", "“Olá”, disse o irmão à porta. ¿Qué años?"),
        ("cp1250", "Zażółć gęślą jaźń, mówiła mała sąsiadka."),
        ("mac_roman", "Le café était très agréable, à côté de la forêt."),
        ("cp1251", "Мельник продал муку пекарю, и пекарь испёк хлеб для всей деревни.\n" * 5),
        ("koi8_r", "Мельник продал муку пекарю, и пекарь испёк хлеб для всей деревни.\n" * 5),
        ("cp1254", "Değirmenci unu fırıncıya sattı ve fırıncı bütün köy için sıcak ekmek pişirdi.\n" * 5),
        ("shift_jis", "今日は 天気が とても 良いので、 川の 近くの 公園を 散歩しました。\n" * 5),
    ],
)
def test_legacy_encodings_warn_unless_named(write, encoding, text):
    path = write("a", text.encode(encoding))
    with pytest.warns(sw.SparsewordsWarning, match="line 1: not UTF-8.*`encoding`"):
        assert lines_of(path) == text.splitlines()
    assert lines_of(path, encoding) == text.splitlines()


def test_a_legacy_byte_far_into_a_file(write):
    with pytest.warns(sw.SparsewordsWarning, match="line 600001: not UTF-8"):
        assert lines_of(write("a", b"plain text\n" * 600_000 + b"caf\xe9"))[-1] == "café"


def test_a_stray_byte_late_in_utf8_is_replaced_and_named(write):
    with pytest.warns(sw.SparsewordsWarning, match="line 20001: some bytes are not valid utf-8"):
        lines = lines_of(write("a", "naïve café\n".encode() * 20_000 + b"caf\xe9 x\n\xc3\xa9"))
    assert lines == ["naïve café"] * 20_000 + ["caf\ufffd x", "é"]


@pytest.mark.parametrize("encoding", [None, "utf-8"])
@pytest.mark.parametrize("line", ["café", "мельница у реки", "河边的磨坊", "it’s “fine”"])
@pytest.mark.parametrize("gap", [0, 100_000])
def test_a_stray_byte_in_utf8_spoils_only_itself(write, line, encoding, gap):
    path = write("a", b"one\n5\xa3 x" + b" " * gap + f"\n{line}".encode())
    with pytest.warns(sw.SparsewordsWarning, match="line 2: some bytes are not valid utf-8"):
        assert [text.strip() for text in lines_of(path, encoding)] == ["one", "5\ufffd x", line]


def test_the_first_accent_may_straddle_two_chunks(write):
    start = b"a" * (streams.CHUNK_BYTES - 2) + b" "
    assert lines_of(write("a", start + "é\nnaïve łódź".encode()))[-1] == "naïve łódź"


def test_a_named_encoding_that_does_not_fit_is_refused(write):
    with pytest.raises(sw.InputError, match="line 2: not valid utf-8"):
        lines_of(write("a", b"one\r\n" + b"caf\xe9 cr\xe8me x" * 6), "utf-8")


@pytest.mark.parametrize("ending", ["", "\n", "\nmore\n"])
def test_a_line_past_the_limit_is_refused_wherever_it_ends(write, monkeypatch, ending):
    for name, value in {"MAX_LINE": 1000, "CHUNK_BYTES": 300, "SAMPLE_BYTES": 300}.items():
        monkeypatch.setattr(streams, name, value)
    with pytest.raises(sw.InputError, match="line 3: a line of more than 1,000 characters"):
        sw.read_labelled(write("a.csv", "text,label\nfine,a\n" + "x" * 1005 + ",b" + ending))


def test_a_python_without_lzma_reads_all_else(write):
    program = (
        "import sys; sys.modules['lzma'] = sys.modules['_lzma'] = None\n"
        "import sparsewords as sw\n"
        "print(dict(sw.count_words(sys.argv[1])))\n"
        "sw.count_words(sys.argv[2])"
    )
    files = write("a.gz", gzip.compress(b"mill")), write("a.xz", lzma.compress(b"mill"))
    done = subprocess.run([sys.executable, "-c", program, *files], capture_output=True, text=True)
    assert done.stdout == "{'mill': 1}\n"
    assert "a.xz: this Python has no lzma module" in done.stderr


@pytest.mark.parametrize(
    ("start", "kind"), [(b"%PDF-1.7", "PDF"), (b"\x89PNG\r\n", "image"), (bytes(range(256)), "binary")]
)
def test_other_files_are_named(write, start, kind):
    with pytest.raises(sw.InputError, match=kind):
        lines_of(write("a.txt", start + b" and so on"))
