"""From documents to word ids: counting words, choosing the vocabulary, and the encoded corpus."""
