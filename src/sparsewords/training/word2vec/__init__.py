"""CBOW and skip-gram with negative sampling, dense and sparse."""
