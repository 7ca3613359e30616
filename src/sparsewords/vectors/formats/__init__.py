"""Words and a matrix to files and back, one format a module."""
