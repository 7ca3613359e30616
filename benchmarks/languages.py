"""Chinese and German with no flag, and the speed of cutting text into words.

usage: python benchmarks/languages.py DATA
"""

import sys
import tempfile
import warnings
from pathlib import Path

from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from timing import report, seconds

import sparsewords as sw
from sparsewords.text.tokenizer import Tokenizer

warnings.simplefilter("ignore")
data = Path(sys.argv[1])
titles = sw.read_labelled(data / "classify/thucnews/test.tsv")

with tempfile.TemporaryDirectory() as folder:
    (chinese := Path(folder, "chinese.txt")).write_text("\n".join(titles.texts * 30), "utf-8")
    for path in (data / "corpus/wiki-1.txt", chinese):
        taken = seconds(lambda path=path: sw.encode_corpus(path, Path(folder, "corpus")), 2)
        report(f"encoding {path.name}", seconds=taken, words_per_second=sw.count_words(path).total() / taken)

words = TfidfVectorizer(analyzer=Tokenizer(), min_df=2, sublinear_tf=True).fit_transform(titles.texts)
groups = {
    "nmf": NMF(10, init="nndsvda", max_iter=60, random_state=0).fit_transform(words).argmax(axis=1),
    "ours": sw.find_themes(titles.texts, themes=10).table()["main_theme"],
}
report(
    "themes of Chinese", **{key: 100 * normalized_mutual_info_score(titles.labels, own) for key, own in groups.items()}
)

for name in ("thucnews", "gnad"):
    train, test = (sw.read_labelled(data / f"classify/{name}/{part}.tsv") for part in ("train", "test"))
    report(name, accuracy=100 * sw.train_classifier(train.texts, train.labels).test(test.texts, test.labels).accuracy)
