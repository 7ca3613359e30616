"""Compiled parts of encoding a corpus."""
