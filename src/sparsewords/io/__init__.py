"""Bytes to text, tables and prose, and back: encodings, compression, the native file and safe writes."""
