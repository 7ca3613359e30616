"""A study's methods, in a paragraph for a paper."""

import os
from importlib.metadata import version

from sparsewords._core.errors import plural
from sparsewords.text.vocabulary import NO_LANGUAGE, has_forms
from sparsewords.themes.quality import STABLE
from sparsewords.themes.study import Study, summary

METHODS = (
    "sparse non-negative factorisation of the words' associations",
    "Ward's clustering of the passages, smoothed over their nearest neighbours, and a sparse model of their words",
)
TESTS = (
    "A theme's share of a document is the weighted share of its words that belong to the theme. Shares were regressed "
    "on the documents' columns, with repeated texts counted once. Errors were clustered by the unit that each result "
    "names (CR2, with Satterthwaite's degrees of freedom), and q-values control the false discovery rate over themes."
)
SOURCES = (
    "Cite: Bell and McCaffrey (2002) and Pustejovsky and Tipton (2018) for the errors; Korn and Graubard (1998) for "
    "the intervals of means; Benjamini and Hochberg (1995) for q; and sparsewords {version}."
)


def _options(study: Study) -> str:
    record = study.record
    tried = ", ".join(str(trial["themes"]) for trial in record.get("tried", ()))
    language = record.get("language", NO_LANGUAGE)
    chosen = (
        f"a passage for each {record.get('passages')}",
        f"word forms joined by simplemma ({language})" * has_forms(language),
        record.get("phrases") and "phrases joined",
        record.get("stop_words") and plural(len(record["stop_words"]), "stop word"),
        record.get("seed_words") and f"{plural(len(record['seed_words']), 'theme')} planted from seed words",
        record.get("encoder") and f"the sentence encoder {os.path.basename(record['encoder'])}",
        record.get("earlier_sizes") and "themes carried over from an earlier collection",
        record.get("with_vectors") and "outside word vectors",
        tried and f"the number of themes chosen among {tried} by held-out fit, coherence and stability",
        f"seed {record.get('seed')}",
    )
    return "; ".join(filter(None, chosen))


def paragraph(study: Study) -> str:
    facts = summary(study)
    found = len(study.theme_set.owners)
    stable = int((study.theme_set.found.stability >= STABLE).sum())
    maker = study.record.get("version", "an earlier release")
    method = METHODS[study.record.get("grouped") == "rows"]
    sentences = (
        f"We analysed {plural(facts['documents'], 'document')} ({plural(facts['tokens'], 'word')}, in "
        f"{plural(facts['passages'], 'passage')}).",
        f"We found {plural(found, 'theme')} with sparsewords ({maker}), by {method} ({_options(study)}).",
        f"Of these, {stable} recurred in both random halves of the documents.",
        f"Merging and dropping by hand left {facts['themes']}." * (facts["themes"] < found),
        TESTS,
        "For the tests, shares were cross-fitted in ten folds." * bool(study.theme_set.found.model.floor),
        SOURCES.format(version=version("sparsewords")),
    )
    return " ".join(filter(None, sentences))
