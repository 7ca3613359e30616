"""Looking for words in a study's passages."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from sparsewords._core.errors import OptionError
from sparsewords.io.tables import IDEOGRAPHS, UNSPACED_ALPHABETS, UNSPACED_RUN
from sparsewords.text.passages import Place
from sparsewords.text.tokenizer import Tokenizer, normalise
from sparsewords.text.vocabulary import lemmas

LETTER = rf"[^\W_{IDEOGRAPHS}{UNSPACED_ALPHABETS}]"
STEM = 3  # Forms that the study has not counted are looked for among the words that start with the same letters.


def _forms(word: str, tokenizer: Tokenizer, known: Iterable[str]) -> set[str]:
    if not tokenizer.language:
        return {word}
    shown = tokenizer.forms.get(word, word)
    counted = {form for form, own in tokenizer.forms.items() if own == shown}
    alike = sorted({other for other in known if other.startswith(word[:STEM])})
    wanted, *keys = lemmas([word, *alike], tokenizer.language)
    return {word, shown, *counted, *(form for form, key in zip(alike, keys, strict=True) if key == wanted)}


def _patterns(query: str, tokenizer: Tokenizer, plain: dict[str, str]) -> Iterator[str]:
    """A regular expression for each word of the query. `plain` has each word of the texts with its normal form."""
    for piece in UNSPACED_RUN.split(query.replace("_", " ")):
        if UNSPACED_RUN.fullmatch(piece):  # These scripts are matched letter by letter, however they were segmented.
            yield " *".join(map(re.escape, piece))
            continue
        for typed in piece.split():
            words = list(filter(None, tokenizer.unjoined(typed))) or [typed]
            for word in words:
                is_start = typed.endswith("*") and word is words[-1]
                forms = {word} if is_start else _forms(word, tokenizer, plain.values())
                forms |= {spelling for spelling, normal in plain.items() if normal in forms}
                any_form = "|".join(
                    re.escape(form).replace("'", "['’]") for form in sorted(forms, key=len, reverse=True)
                )
                edge = LETTER if word[0].isalnum() else "(?!)"
                yield rf"(?<!{edge})(?:{any_form})" + (rf"{edge}*" if is_start else f"(?!{edge})")


def hits(query: str, tokenizer: Tokenizer, texts: dict[int, str]) -> Iterable[tuple[int, float, list[Place]]]:
    """The texts that have the query as a phrase, at a score of 1; then those that have all its words, at 0.5."""
    import regex

    pieces = " ".join({piece for text in texts.values() for piece in text.split()})
    plain = {word: normalise(word) for word in set(regex.findall(f"{LETTER}+", pieces))}
    patterns = list(_patterns(query, tokenizer, plain))
    if not patterns:
        raise OptionError("`query` has no word to look for")
    phrase = regex.compile(r"[\s'’_-]*".join(patterns), regex.IGNORECASE)
    words = [regex.compile(pattern, regex.IGNORECASE) for pattern in patterns]
    any_word = regex.compile("|".join(patterns), regex.IGNORECASE)

    def places(pattern: Any, text: str) -> list[Place]:
        return [match.span() for match in pattern.finditer(text)]

    found = [
        (number, 1.0, spans) if (spans := places(phrase, text)) else (number, 0.5, places(any_word, text))
        for number, text in texts.items()
        if all(word.search(text) for word in words)
    ]
    return sorted(found, key=lambda hit: -hit[1])
