"""The command: it parses, calls the library and prints."""

from sparsewords.cli.app import main

__all__ = ["main"]
