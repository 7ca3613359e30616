"""Words that carry a part of speech, as otter_NOUN does, or a prefix, as /c/en/otter does."""

import re
from collections import Counter
from collections.abc import Sequence

MAX_TAGS = 60  # The Penn Treebank has 45. Ordinary compounds have far more endings.

_PATTERNS = (
    re.compile(r"(?P<tag>/c/[a-z]{2,3}/|/[a-z]{2}/|[a-z]{2}:)(?P<word>.+)"),
    re.compile(r"(?P<word>.+)(?P<tag>[_/|#.:-][A-Za-z][A-Za-z$]{0,7}\d?)"),
)


def without_tags(words: Sequence[str]) -> list[str] | None:
    """The bare words, if nearly all have a tag from a small set; otherwise None."""
    sample = words[:: max(1, len(words) // 1000)]
    for pattern in _PATTERNS:
        tags = Counter(found["tag"] for found in map(pattern.fullmatch, sample) if found)
        tagged = sum(count for _, count in tags.most_common(MAX_TAGS))
        if tagged >= 0.8 * len(sample) and len(tags) < tagged:
            return [found["word"] if (found := pattern.fullmatch(word)) else word for word in words]
    return None
