"""Lines to tokens to ids: the tokenizer, corpora, labelled texts and the encoded corpus."""
