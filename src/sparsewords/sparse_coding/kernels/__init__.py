"""Compiled loops. Importing the modules in here imports Numba."""
