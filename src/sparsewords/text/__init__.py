"""From documents to words: the tokenizer, the vocabulary, passages, and what labels and other columns mean."""
