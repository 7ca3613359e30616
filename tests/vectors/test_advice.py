"""A run that learned nothing, or left out a step, is not called healthy."""

import pytest

# With so many epochs the small corpus passes as healthy, which the first test shows.
HEALTHY = "--dim 40 --epochs 70 --min-count 1 --sample 0 --threads 1 --quiet"


@pytest.fixture
def trained(command, corpus_file, tmp_path):
    return lambda flags: command("train", corpus_file, "-o", tmp_path / "model", *HEALTHY.split(), *flags.split())


@pytest.mark.parametrize("flags", ["", "--preset word2vec", "--method glove", "--sample 1e-3"])
def test_a_sound_run_has_no_warning(trained, flags):
    result = trained(flags)
    assert "Health: good" in result.out
    assert not result.err


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        ("--sample 1e-12", "subsampling left about 0 words of 34,473 in each epoch; raise --sample (now 1e-12)"),
        ("--sample 1e-12 --preset word2vec", "raise --sample"),
        ("--sample 1e-7", "raise --sample"),
        ("--alpha 1e-12", "learned nothing, as its loss never moved; raise --alpha (now 1e-12)"),
        ("--alpha 1e-12 --preset word2vec", "raise --alpha"),
        ("--alpha 1e-12 --method glove", "raise --alpha"),
    ],
)
def test_a_warning_says_what_to_change(trained, flags, warning):
    result = trained(flags)
    assert warning in result.err
    assert "Health: see the warning" in result.out
