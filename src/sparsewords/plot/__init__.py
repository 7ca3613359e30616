"""Figures of vectors, classifiers and studies. This needs the [plot] extra.

Each function returns a `matplotlib.figure.Figure`, to show in a notebook or to keep with its `savefig`.
"""

from sparsewords.plot.basics import Figure as Figure
from sparsewords.plot.basics import curves
from sparsewords.plot.classifiers import convergence, norms, text_map, text_words, word_map
from sparsewords.plot.studies import shares, themes

__all__ = ["convergence", "curves", "norms", "shares", "text_map", "text_words", "themes", "word_map"]
