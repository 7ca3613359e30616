"""The text of Word documents and PDFs. They need the [documents] extra."""

from collections.abc import Iterator

from sparsewords._core.errors import import_extra, plural, warn
from sparsewords.io.decoding import NotTextError
from sparsewords.io.streams import Stream


def docx_paragraphs(stream: Stream) -> Iterator[tuple[int, str]]:
    """The paragraphs of the body and of its tables, numbered from 1."""
    docx = import_extra("docx", "documents", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            paragraphs = docx.Document(file).element.body.xpath(".//w:p[not(ancestor::w:p)]")
            # A run is asked for its text directly, as a paragraph's own text lacks tracked insertions.
            runs = "./w:r | ./*[not(self::w:del or self::w:moveFrom or self::w:r)]//w:r"
            texts = ["".join(run.text for run in paragraph.xpath(runs)) for paragraph in paragraphs]
        except Exception as error:  # Zip, XML and the library each have their own.
            raise NotTextError(f"{stream.name}: not a readable Word document ({error})") from error
    return enumerate(texts, 1)


def pdf_pages(stream: Stream) -> Iterator[tuple[int, str]]:
    """The text of each page, numbered from 1."""
    pypdf = import_extra("pypdf", "documents", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            pages = [page.extract_text() for page in pypdf.PdfReader(file).pages]
        except Exception as error:  # A damaged PDF raises many kinds.
            raise NotTextError(f"{stream.name}: not a readable PDF ({error})") from error
    if not any(page.strip() for page in pages):
        raise NotTextError(f"{stream.name}: this PDF has no text, as when it is scanned; run OCR on it first")
    if blank := [str(number) for number, page in enumerate(pages, 1) if not page.strip()]:
        warn(f"{stream.name}: no text on {plural(len(blank), 'page')} (the first is {blank[0]}); scans need OCR")
    return enumerate(pages, 1)
