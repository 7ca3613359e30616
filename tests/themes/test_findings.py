"""With no option, a study finds the effects that were planted, and none that were not."""

import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, recorded_warnings, speeches, topic_lines, topic_word

import sparsewords as sw
from sparsewords import plot
from sparsewords.themes.shares import ThemeModel

FILLERS = [f"{first}{second}x" for first in "klmnopqrst" for second in "klmnopqrst"]


def text(rng, topic, length=12, density=1.0):
    words = (topic_word(topic, rng.randrange(10)) for _ in range(length))
    return " ".join(word if rng.random() < density else rng.choice(FILLERS) for word in words)


def study_of(rows):
    with recorded_warnings():
        return sw.find_themes(rows, themes=5, phrases=False)


def of_topic(study, results, topic=0):
    return results[int(study.vectors[topic_word(topic, 1)].argmax())]


def has_finding(results):
    return min(result.q for result in results) < 0.05


@pytest.fixture(scope="module")
def writers():
    """Thirty writers have a habit each. The columns side0 to side19 deal them at random."""
    rng = random.Random(0)
    rows = []
    for writer in range(30):
        sides = {f"side{run}": rng.choice("xy") for run in range(20)}
        for _ in range(rng.randrange(5, 30)):
            topic = writer % 5 if rng.random() < 0.6 else rng.randrange(5)
            own = {"noise": f"n{rng.randrange(40)}", "sex": "fm"[topic % 2], "region": f"r{(topic + writer % 2) % 7}"}
            rows.append({"text": text(rng, topic), "writer": f"w{writer}", **own, **sides})
    return study_of(rows)


def test_the_unit_is_found_and_said(writers):
    runs = [writers.compare(f"side{run}") for run in range(20)]
    assert {(results.unit, results[0].unit, results[0].units) for results in runs} == {("writer", "writer", 30)}
    assert runs[0].method.startswith("The unit is each value of writer, and there are 30")
    assert sum(map(has_finding, runs)) <= 2
    assert sum(has_finding(writers.compare(f"side{run}", cluster="none")) for run in range(20)) >= 15
    assert writers.compare("side0", cluster="noise").unit == "noise"
    assert writers.usage("aa1", by="side0").unit == "writer"


def test_a_broad_column_or_one_of_noise_is_no_unit(writers):
    table = pd.DataFrame(writers.table())[["text", "noise", "sex", "region", "side0"]]
    table["topic"] = [text[:3] for text in table.text]
    assert study_of(table).compare("side0").unit == "document"


def test_groups_that_are_compared_within_units_keep_their_plain_means(writers):
    result = writers.compare("noise", cluster="writer", where={"noise": [f"n{number}" for number in range(10)]})[0]
    plain = pd.DataFrame(writers.table()).groupby("noise").mean(numeric_only=True).filter(like="theme_0_")
    assert result.means == pytest.approx(plain.iloc[:, 0][list(result.means)].to_dict(), rel=0.15)


@pytest.mark.parametrize(("column", "count", "first"), [("class", 30, 0), ("document", 6, 0), ("id", 12, 2001)])
def test_a_unit_is_found_whatever_its_name_and_with_few_values(column, count, first):
    rng = random.Random(6)
    rows = [
        {
            "text": text(rng, rng.choice([writer % 5, rng.randrange(5)])),
            column: first + writer,
            "side": "xy"[writer % 2],
        }
        | {"year": 1900 + 8 * (writer * 7 % count) + rng.randrange(8)}
        for writer in range(count)
        for _ in range(30)
    ]
    rows[0]["side"] = "y"
    study = study_of(rows)
    with recorded_warnings():
        assert study.compare("side")[0].units == count
        assert count < 12 or study.trend("year")[0].units == count


def test_the_unit_stays_when_only_two_writers_are_chosen(writers):
    sides = pd.DataFrame(writers.table()).groupby("side0").writer.first()
    with recorded_warnings():
        results = writers.compare("side0", where={"writer": list(sides)})
    assert (results.unit, has_finding(results)) == ("writer", False)
    assert "too few units" in results[0].summary


def test_a_code_for_no_answer_is_no_number():
    rows = [row | {"age": 20 + n % 50 if n % 10 else -99} for n, row in enumerate(speeches())]
    with pytest.warns(sw.SparsewordsWarning, match="left out 12 documents with a code for no answer"):
        assert min(sw.find_themes(rows, themes=8).compare("age")[0].starts.values()) == 20


def test_a_bend_that_all_groups_share_is_no_difference():
    rng = random.Random(7)
    rows = []
    for _ in range(1400):
        year = rng.randrange(7)
        near = rng.random() < (0.8 if year == 3 else 0.3)
        topic = 0 if rng.random() < (0.6 if year == 3 else 0.1) else rng.randrange(1, 5)
        rows.append({"text": text(rng, topic), "year": 2000 + year, "coin": rng.choice("ht"), "near": near})
    study = study_of(rows)
    assert not has_finding(study.trend("year", by="coin"))
    assert has_finding(study.compare("near"))
    assert not has_finding(study.compare("near", adjust="year"))


def test_a_small_group_that_stands_out_among_many_is_named():
    rng = random.Random(8)
    rows = [{"text": text(rng, rng.randrange(5)), "shop": f"s{number % 29}"} for number in range(29 * 21)]
    study = study_of(rows + [{"text": text(rng, 0), "shop": "last"} for _ in range(20)])
    assert of_topic(study, study.compare("shop")).pairs[0].higher == "last"


def test_a_slope_can_be_held_within_eras_and_a_group_needs_no_curve():
    rows = [
        row | {"era": "ab"[row["year"] >= 1930], "set": "xyz"[max(n % 2, 2 * (n < 8))]}
        for n, row in enumerate(speeches())
    ]
    study = sw.find_themes(rows, themes=8)
    assert of_topic(study, study.trend("year", step=10, adjust="era"), 1).slope > 0
    assert {row["group"] for row in study.trend("year", step=10, by="set").rows()} == {"x", "y", "z"}
    with pytest.raises(sw.InputError, match="lies in one period"):
        study.trend("year", step=10, by="era", where={"year": "1920..1939"})


def test_a_form_letter_with_words_of_each_senders_own_counts_once():
    rng = random.Random(9)
    rows = [{"text": text(rng, number % 5, 40, 0.4), "side": "xy"[number % 2]} for number in range(300)]
    letters = [{"text": f"{rows[0]['text']} {text(rng, 1, 8, 0)}", "side": "x"} for _ in range(80)]
    assert study_of(rows + letters).compare("side")[0].sizes["x"] < 155


def test_copies_and_near_copies_count_once_but_short_answers_do_not():
    rng = random.Random(1)
    rows = [{"text": text(rng, number % 5, 14), "side": "xy"[number % 2]} for number in range(300)]
    copies = [rows[0]["text"], f"RT @mill {rows[0]['text']}", f"{rows[0]['text']} so true"] * 30
    results = study_of(rows + [{"text": copy, "side": "x"} for copy in copies]).compare("side")
    assert (has_finding(results), results[0].sizes) == (False, {"x": 150, "y": 150})
    assert "90 repeated texts counted once" in results.method
    assert has_finding(study_of(rows + [{"text": "aa1 aa2", "side": "x"}] * 90).compare("side"))


def test_a_share_does_not_depend_on_length():
    rng = random.Random(2)
    rows = [{"text": text(rng, n % 5, size, 0.25), "size": size} for n in range(1000) for size in (10, 80)]
    study = study_of(rows)
    results = study.compare("size")
    assert not has_finding(results)
    assert sum(result.means[10] for result in results) == pytest.approx(
        sum(result.means[80] for result in results), rel=0.03
    )


@pytest.fixture(scope="module")
def survey():
    """Topic 0 grows with age, and the old are mostly in the north. Topic 1 grows with the score, and in team c."""
    rng = random.Random(3)
    rows = []
    for _ in range(1500):
        age, score, team = rng.randrange(20, 80), rng.randrange(1, 8), rng.choice("abc")
        chances = [((age - 20) / 60) ** 2 / 2, 0.04 * score + 0.15 * (team == "c")]
        topic = rng.choices(range(5), [*chances, *[(1 - sum(chances)) / 3] * 3])[0]
        region = "north" if rng.random() < (age - 15) / 70 else "south"
        rows.append({"text": text(rng, topic), "age": age, "score": score, "team": team, "region": region})
    return study_of([row | {"coast": row["region"] == "north"} for row in rows])


def test_adjusting_takes_away_a_confounded_difference(survey):
    assert of_topic(survey, survey.compare("region")).q < 0.001
    adjusted = of_topic(survey, survey.compare("region", adjust=["age", "team"]))
    assert adjusted.q > 0.05
    assert adjusted.effect_interval[0] < 0 < adjusted.effect < adjusted.detectable
    assert "would probably have been found" in adjusted.summary


def test_a_column_that_follows_from_an_adjusted_one_is_refused(survey):
    with pytest.raises(sw.InputError, match="cannot be told apart"):
        survey.compare("region", adjust="coast")
    with pytest.raises(sw.InputError, match="cannot be told apart"):
        survey.usage("aa1", by="region", adjust="coast")
    with pytest.raises(sw.InputError, match="cannot be both"):
        survey.compare("region", adjust="region")


def test_a_scale_gives_a_slope(survey):
    result = of_topic(survey, survey.compare("score"), 1)
    whole = survey.transform([" ".join(topic_word(1, number) for number in range(10))]).max()
    assert result.effect_interval[0] < 0.04 * whole < result.effect_interval[1]
    assert (result.slope, list(result.means)) == (result.effect, [1, 2, 3, 4, 5, 6, 7])
    assert "This rise is clear (q < 0.0001)" in result.summary


def test_the_pairs_that_differ_are_named(survey):
    result = of_topic(survey, survey.compare("team"), 1)
    assert sorted((pair.higher, pair.lower) for pair in result.pairs) == [("c", "a"), ("c", "b")]
    assert result.effect == pytest.approx(result.means["c"] - result.means[result.between[1]])
    assert result.summary.startswith(
        f"The share of {result.name} is {100 * result.effect:.1f} points higher for team c"
    )


def test_curves_differ_if_they_cross():
    rng = random.Random(4)
    rows = []
    for number in range(1200):
        year, side = 1900 + number // 12, "xy"[number % 2]
        chance = 0.1 + 0.4 * ((year - 1900) if side == "x" else (1999 - year)) / 99
        topic = 0 if rng.random() < chance else rng.randrange(1, 5)
        rows.append({"text": text(rng, topic), "year": year, "side": side, "coin": rng.choice("ht")})
    study = study_of(rows)
    results = study.trend("year", by="side", step=50)
    result = of_topic(study, results)
    assert result.q < 0.001
    assert result.curves["x"].slope > 0 > result.curves["y"].slope
    assert {(row["group"], row["period"]) for row in results.rows()} == {
        (side, period) for side in "xy" for period in ("1900–1949", "1950–1999")
    }
    assert not has_finding(study.trend("year", by="coin"))
    assert len(plot.shares(results, themes=[result.theme]).axes[0].get_legend().get_texts()) == 2


def test_years_that_resemble_their_neighbours_seldom_give_a_slope():
    rng = random.Random(5)
    columns = {"text": [text(rng, 0 if row < 300 else 1 + row % 4) for row in range(600)]}
    for run in range(30):
        level, unused, years = 0, [rng.sample(range(300), 300), rng.sample(range(300, 600), 300)], {}
        for year in range(1980, 2020):
            level = 0.7 * level + rng.gauss(0, 0.7)
            years |= {unused[rng.random() > 0.5 + 0.2 * level].pop(): year for _ in range(8)}
        columns[f"run{run}"] = [years.get(row) for row in range(600)]
    study = study_of(columns)
    with recorded_warnings():
        assert sum(of_topic(study, study.trend(f"run{run}")).slope_p < 0.05 for run in range(30)) <= 5


def test_an_old_study_is_tested_by_the_new_shares_and_stays_as_it_was(tmp_path):
    old = sw.load_study(DATA / "versions/study-1.safetensors")
    old.edit(names={0: "first"}).save(tmp_path / "study")
    again = sw.load_study(tmp_path / "study")
    assert [theme.share for theme in again.themes] == [theme.share for theme in old.themes]
    assert (again.transform(["aa1 bb1"]) != old.transform(["aa1 bb1"])).nnz == 0
    data = old.theme_set
    model = ThemeModel(data.found.model.word_weights, data.found.model.loadings, old.vectors.counts)
    themes = replace(data, found=data.found._replace(model=model))
    new = sw.Study(themes, old.metadata, old.record).transform(data.passages.texts.all()).toarray()
    by_document = pd.DataFrame(new * data.passages.lengths[:, None]).groupby(data.passages.documents).sum()
    expected = (by_document[0] / data.passages.document_lengths).groupby(np.array(old.metadata.cells["party"])).mean()
    assert again.compare("party", cluster="none")[0].means == pytest.approx(expected.to_dict())


def test_the_best_number_of_themes_is_kept(command, write, tmp_path):
    path = write("a.txt", "\n".join(topic_lines(1500)))
    out = command("themes", "find", path, "-o", tmp_path / "s", "--passages", "line", "--themes", "3,8,30").out
    assert [line.split()[0] for line in out.splitlines() if line.endswith("kept")] == ["8"]
    methods = command("info", tmp_path / "s", "--json").json()["methods"]
    assert "We found 8 themes" in methods
    assert "chosen among 3, 8, 30" in methods
    assert methods in command("info", tmp_path / "s").out


def test_a_planted_theme_keeps_to_its_seeds():
    """The seed comes late, and always among the words of topic c, which is common all along."""
    rows = speeches(240)
    for row in rows[200:]:
        row["text"] = row["text"].replace("cc1 ", "carbon cc1 ").replace("cc2 ", "cc2 ozone ")
    with recorded_warnings():
        study = sw.find_themes(rows, themes=9, seed_words={"climate": ["carbon", "ozone"]}, phrases=False)
    means = study.trend("year", step=10)[0].means
    assert set(study.themes[0].words[:2]) == {"carbon", "ozone"}
    assert means["1950–1959"] > 4 * means["1900–1909"]


def test_a_figure_can_be_drawn_on_given_axes(study):
    from matplotlib.figure import Figure

    figure = Figure()
    axes = figure.subplots(1, 2)
    assert plot.shares(study.trend("year", step=20), ax=axes[0]) is figure
    assert axes[0].get_xticklabels()[0].get_text() == "1900–1919"
    with pytest.raises(sw.InputError, match="2 panels, and `ax` has 1"):
        plot.themes(study, ax=axes[1])
