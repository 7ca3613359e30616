"""The learners that make word vectors from a corpus."""
