"""From files to documents, and from text to tokens: the readers, the repairs, the tokenizer and the vocabulary."""
