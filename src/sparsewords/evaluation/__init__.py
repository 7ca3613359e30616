"""Scores for word vectors: analogies, similarities and word intrusion."""
