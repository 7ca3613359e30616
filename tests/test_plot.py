import io
import re

import numpy as np
import pytest
from helpers import tickets

import sparsewords as sw
from sparsewords import plot


def drawn(figure):
    figure.savefig(io.BytesIO())
    return figure.axes


def test_curves_keep_names_as_text():
    (axis,) = drawn(plot.curves({r"$\nonsense$": {1: 2, 3: 4}, "_hidden": {1: 0}}))
    assert axis.lines[0].get_xydata().tolist() == [[1, 2], [3, 4]]
    assert [text.get_text() for text in axis.get_legend().get_texts()] == [r"$\nonsense$", "_hidden"]


def test_convergence(vectors):
    classifier = sw.train_classifier(*tickets(), vectors=vectors, preset="quality", threads=1)
    (axis,) = drawn(plot.convergence(classifier))
    assert axis.lines[1].get_ydata()[-1] == pytest.approx(100 * classifier.sparsity, abs=1)


def test_maps(vectors, classifier):
    for axis in drawn(plot.text_map(vectors, classifier, *tickets(40))):
        assert (len(axis.collections), sum(len(dots.get_offsets()) for dots in axis.collections)) == (3, 40)
    for axis in drawn(plot.word_map(vectors, classifier, ["aa1", "unknown", "aa2", "bb1", "bb2"])):
        assert [text.get_text() for text in axis.texts] == ["aa1", "aa2", "bb1", "bb2"]
    with pytest.raises(sw.InputError, match="3 or more words"):
        plot.word_map(vectors, classifier, ["aa1"])


def test_a_mask_of_ones_and_zeros_only_lowers_norms(vectors):
    classifier = sw.train_classifier(*tickets(), vectors=vectors, mask="binary", sparsity=0.93, epochs=5, threads=1)
    for axis in drawn(plot.norms(vectors, classifier)):
        before, after = (line.get_ydata() for line in axis.lines)
        assert (np.diff(before) <= 0).all()
        # The mask leaves some words and dimensions whole, so the largest ratio shows that both lines have one scale.
        assert (after[before > 0] / before[before > 0]).max() == pytest.approx(1, abs=1e-5)
        assert after.sum() < 0.99 * before.sum()


def test_text_words(vectors, classifier):
    (axis,) = drawn(plot.text_words(vectors, classifier, "aa1 unknown dd2"))
    assert [label.get_text() for label in axis.get_xticklabels()] == ["aa1", "dd2"]
    assert sum(bar.get_height() for bar in axis.patches) == pytest.approx(200)


def test_themes(study):
    named = study.edit(names={0: r"$\nonsense$"})
    sizes, stabilities = drawn(plot.themes(named, topn=3))
    assert [bar.get_width() for bar in sizes.patches] == pytest.approx([100 * each.share for each in study.themes[:3]])
    assert [bar.get_width() for bar in stabilities.patches] == [each.stability for each in study.themes[:3]]
    assert sizes.get_yticklabels()[0].get_text() == r"0 $\nonsense$"


def test_shares_over_time_and_by_group(study, theme_of):
    trend = study.trend("year", step=10)
    (axis,) = drawn(plot.shares(trend, themes=[2]))
    np.testing.assert_allclose(
        axis.lines[0].get_xydata(), [(int(period[:4]), 100 * mean) for period, mean in trend[2].means.items()]
    )
    comparison = study.compare("party")
    first, *others = drawn(plot.shares(comparison))
    ends = [segment[:, 0] / 100 for segment in first.collections[0].get_segments()]
    np.testing.assert_allclose(ends, list(comparison[theme_of["a"]].intervals.values()))
    assert len(others) == 5
    with pytest.raises(sw.InputError, match="no theme with the number or the name 'zeppelin'"):
        plot.shares(trend, themes=["zeppelin"])


@pytest.mark.filterwarnings("error")
def test_chinese_is_drawn_with_a_font_that_has_it():
    from matplotlib.font_manager import fontManager

    if not any(re.search("CJK|Hei|PingFang", font.name) for font in fontManager.ttflist):
        pytest.skip("needs a Chinese font")
    (axis,) = drawn(plot.curves({"足球": {1: 2}}, xlabel="年份"))
    assert len(axis.xaxis.label.get_fontfamily()) == 2


def test_a_character_that_no_font_has_is_named():
    with pytest.warns(sw.SparsewordsWarning, match="no installed font has the character 𘠀"):
        plot.curves({"𘠀": {1: 2}})
