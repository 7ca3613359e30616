"""Themes that an encoder guides."""

import shutil

import numpy as np
import pytest
from helpers import desk
from sklearn.metrics import adjusted_rand_score

import sparsewords as sw


def test_the_words_code_new_rows_and_split_themes_once_the_encoder_is_gone(tiny, tmp_path):
    texts, labels = desk()
    sw.find_themes(texts, themes=3, encoder=tiny.folder).save(tmp_path / "study")
    shutil.move(tiny.folder, tmp_path / "moved")
    study = sw.load_study(tmp_path / "study")
    assert adjusted_rand_score(labels, study.transform(texts).toarray().argmax(axis=1)) > 0.9
    assert len(study.edit(split=[0]).themes) == 4
    later, later_labels = desk(seed=1)
    with pytest.raises(sw.InputError, match="tiny"):
        study.apply(later)
    coded = study.apply(later, encoder=tmp_path / "moved")
    assert [theme.name for theme in coded.themes] == [theme.name for theme in study.themes]
    assert adjusted_rand_score(later_labels, coded.table()["main_theme"]) > 0.9


def test_an_encoder_that_cannot_read_the_texts_is_refused(tiny):
    texts = map(" ".join, np.random.default_rng(0).choice(["один", "два", "три", "дом", "лес", "сад"], (100, 3)))
    with pytest.raises(sw.InputError, match="cannot read most of these texts"):
        sw.find_themes(list(texts), encoder=tiny.folder)
