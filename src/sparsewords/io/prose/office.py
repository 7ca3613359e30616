"""The text of Word documents and PDFs, which need the [documents] extra, and of RTF."""

from collections.abc import Iterator

from sparsewords._core.errors import import_extra, plural, warn
from sparsewords.io.decoding import NotTextError
from sparsewords.io.streams import Stream


def docx_paragraphs(stream: Stream) -> Iterator[tuple[int, str]]:
    """The paragraphs of the body, its tables and its text boxes, numbered from 1."""
    docx = import_extra("docx", "documents", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            body = docx.Document(file).element.body
            # Word stores a text box again, as a fallback for older programs.
            texts = dict.fromkeys(body.xpath(".//w:p[not(ancestor::*[local-name()='Fallback'])]"), "")
            # A run is asked for its text directly, as a paragraph's own text lacks tracked insertions.
            for run in body.xpath(".//w:p//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]"):
                if (paragraph := next(run.iterancestors("{*}p"))) in texts:
                    texts[paragraph] += run.text
        except Exception as error:  # Zip, XML and the library each have their own.
            raise NotTextError(f"{stream.name}: not a readable Word document ({error})") from error
    return enumerate(texts.values(), 1)


def rtf_paragraphs(stream: Stream) -> Iterator[tuple[int, str]]:
    """The paragraphs, numbered from 1."""
    from striprtf.striprtf import rtf_to_text

    try:
        text = rtf_to_text(stream.read().decode("cp1252", "replace"))  # type: ignore[no-untyped-call]
        whole = text.encode("utf-16", "surrogatepass").decode("utf-16")  # An emoji is written as two halves.
    except Exception as error:  # An unknown code page, or bytes that do not fit it.
        raise NotTextError(f"{stream.name}: not a readable RTF document ({error})") from error
    return enumerate(whole.split("\n"), 1)


def pdf_pages(stream: Stream) -> Iterator[tuple[int, str]]:
    """The text of each page, numbered from 1."""
    pypdf = import_extra("pypdf", "documents", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            pages = [page.extract_text() for page in pypdf.PdfReader(file).pages]
        except pypdf.errors.FileNotDecryptedError as error:
            raise NotTextError(f"{stream.name}: this PDF needs a password; save a copy without one") from error
        except Exception as error:  # A damaged PDF raises many kinds.
            raise NotTextError(f"{stream.name}: not a readable PDF ({error})") from error
    if not any(page.strip() for page in pages):
        raise NotTextError(f"{stream.name}: this PDF has no text, as when it is scanned; run OCR on it first")
    if blank := [str(number) for number, page in enumerate(pages, 1) if not page.strip()]:
        warn(f"{stream.name}: no text on {plural(len(blank), 'page')} (the first is {blank[0]}); scans need OCR")
    return enumerate(pages, 1)
