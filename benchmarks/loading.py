"""Loading a word2vec binary file, and the same vectors as text, beside gensim. Whole processes.

usage: loading.py VECTORS.bin
"""

import sys
import tempfile
from pathlib import Path

from timing import python, sparsewords

OURS = "import sys, sparsewords; sparsewords.load(sys.argv[1])"
GENSIM = (
    "import sys, gensim; gensim.models.KeyedVectors.load_word2vec_format(sys.argv[1], "
    "binary=sys.argv[1].endswith('.bin'))"
)

with tempfile.TemporaryDirectory() as folder:
    sparsewords("convert", sys.argv[1], text := Path(folder, "vectors.txt"))
    for name, path in (("binary", sys.argv[1]), ("text", text)):
        ours, theirs = python(OURS, path), python(GENSIM, path)
        print(
            f"{name}: {ours.seconds:.1f} s and {ours.megabytes:.0f} MB; "
            f"gensim {theirs.seconds:.1f} s and {theirs.megabytes:.0f} MB"
        )
