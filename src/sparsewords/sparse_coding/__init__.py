"""Sparse vectors from existing ones: sparse coding, NNSE and rotation."""
