"""The learner of each method. They are named and not imported, as Numba takes most of a second to import."""

LEARNERS = {
    "cbow": "sparsewords.training.word2vec.learner:Word2Vec",
    "skipgram": "sparsewords.training.word2vec.learner:Word2Vec",
    "glove": "sparsewords.training.cooccurrence.glove:GloVe",
    "ppmi": "sparsewords.training.cooccurrence.ppmi:Ppmi",
}

# These take the place of the above when `ray` is given.
CLUSTER_LEARNERS = {
    "cbow": "sparsewords.training.distributed.learner:ClusterWord2Vec",
    "skipgram": "sparsewords.training.distributed.learner:ClusterWord2Vec",
}
