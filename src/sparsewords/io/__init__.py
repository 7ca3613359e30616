"""Bytes to lines and rows, and back: decompression, encodings, tables and atomic writes."""
