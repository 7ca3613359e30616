"""Vectors from co-occurrence counts: PPMI and GloVe."""
