import json
from types import SimpleNamespace

import pytest
from helpers import desk, speeches, tickets, topic_lines, train
from hypothesis import HealthCheck, settings

import sparsewords as sw
from sparsewords.cli.app import run

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "topics.txt"
    path.write_text("\n".join(topic_lines()))
    return path


@pytest.fixture(scope="session")
def vectors(corpus_file):
    return train(corpus_file)


@pytest.fixture(scope="session")
def model_file(vectors, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "topics.safetensors"
    vectors.save(path)
    return path


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def command(capsys):
    """Run the command in this process."""

    def run_command(*arguments):
        with pytest.raises(SystemExit) as ended:
            run(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=ended.value.code, out=out, err=err, json=lambda: json.loads(out))

    return run_command


@pytest.fixture(scope="session")
def study():
    return sw.find_themes(speeches(), themes=8)


@pytest.fixture(scope="session")
def study_file(study, tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.safetensors"
    study.save(path)
    return path


@pytest.fixture(scope="session")
def theme_of(study):
    """The number of the theme that holds each planted topic, by the topic's letter."""
    return {letter: int(study.vectors[f"{letter * 2}1"].argmax()) for letter in "abcdefgh"}


@pytest.fixture(scope="session")
def desk_classifier():
    return sw.train_classifier(*desk(), dim=60, sparsity=0.8, threads=1)


@pytest.fixture(scope="session")
def multi_classifier():
    return sw.train_classifier(*desk(400, multi_label=True), multi_label=True, dim=60, sparsity=0.8, threads=1)


@pytest.fixture(scope="session")
def classifier(vectors):
    return sw.train_classifier(*tickets(), vectors=vectors, threads=1)
