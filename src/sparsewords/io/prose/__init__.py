"""The prose of documents, without their markup. To add a format, write a reader here and list it in `registry`."""
