"""From files to documents, and safe writing. It knows nothing of words."""
