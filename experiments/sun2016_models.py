"""The models of Sun et al. (2016), each trained once and kept."""

import functools

from cache import made

import sparsewords as sw

SHARED = {"window": 10, "negative": 10, "sample": 1e-4, "epochs": 5}
CBOW, SPARSE = SHARED | {"preset": "word2vec"}, SHARED | {"preset": "paper"}
TAU = 1e-5  # Faruqui et al. chose this penalty on the dictionary.
DIMS = (50, 100, 300, 500)
SPARSITIES = (0.8,)
L1_FACTORS = (0.6, 1.0, 1.7)  # on the λ that steering to 90% ended at

# Options for train; or for sparsify, with the model that it starts from.
MODELS = {
    "cbow": CBOW,
    "sparse-cbow": SPARSE,
    "control": SPARSE | {"sparsity": 0},
    "skipgram": CBOW | {"method": "skipgram"},
    "sparse-skipgram": SPARSE | {"method": "skipgram"},
    "glove": {"method": "glove", "window": 10},
    "ppmi-40000": {"method": "ppmi", "window": 10, "dim": 40_000},
    "ppmi": {"method": "ppmi", "window": 10},
    "nnse": {"source": "ppmi-40000", "method": "nnse", "preset": "paper", "dim": 300, "sparsity": 0.8915},
    "sc-300": {"source": "cbow", "method": "sc", "preset": "paper", "tau": TAU, "sparsity": 0.8834},
    "sc-3000": {"source": "cbow", "method": "sc", "preset": "paper", "tau": TAU, "dim": 3000, "sparsity": 0.9585},
    "sc-300-ball": {"source": "cbow", "method": "sc", "preset": "paper", "sparsity": 0.8834},
    "sc-3000-ball": {"source": "cbow", "method": "sc", "preset": "paper", "dim": 3000, "sparsity": 0.9585},
    "rotation": {"source": "cbow", "method": "rotate"},
    "sparsify-default": {"source": "cbow"},
    "default": {},
    **{f"cbow-{dim}": CBOW | {"dim": dim} for dim in DIMS if dim != 300},
    **{f"sparse-cbow-{dim}": SPARSE | {"dim": dim} for dim in DIMS if dim != 300},
    **{f"sparsity-{sparsity}": SPARSE | {"sparsity": sparsity} for sparsity in SPARSITIES},
    **{f"l1-{factor}": SPARSE | {"l1_factor": factor} for factor in L1_FACTORS},
}


def _make(args, name, path):
    options = MODELS[name] | {"threads": args.threads}
    if "source" in options:
        return sw.sparsify(model(args, options.pop("source")), **options).save(path)
    if "l1_factor" in options:
        options["l1"] = options.pop("l1_factor") * model(args, "sparse-cbow").metadata["training"]["final_l1"]
    encode = functools.partial(sw.encode_corpus, args.corpus, min_count=args.min_count)
    sw.train(made(path.with_name("corpus.safetensors"), encode), min_count=args.min_count, **options).save(path)


def model(args, name):
    return sw.load(made(args.out / "models" / f"{name}.safetensors", functools.partial(_make, args, name)))
