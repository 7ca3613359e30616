"""Sparse codes for a given dictionary. Importing the modules in here imports Numba."""
