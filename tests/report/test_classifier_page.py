"""The page of a classifier, in Chromium."""

import re

import numpy as np
import pytest
from helpers import AWKWARD, DATA, desk, page_data, recorded_warnings, tickets
from playwright.sync_api import expect

import sparsewords as sw
from sparsewords.report import classifier_data


def example_links(report):
    links = report.locator("main a[href*='view=examples']")
    return links.evaluate_all("links => links.map((link) => link.getAttribute('href'))")


@pytest.fixture(scope="module")
def noisy():
    """Of these 700 rows, the first 350 have the label that comes after their own."""
    texts, labels = desk(700, seed=1)
    after = {"card": "refund", "refund": "transfer", "transfer": "card"}
    return texts, [after[label] if row < 350 else label for row, label in enumerate(labels)]


def test_a_mistakes_link_shows_as_many_rows_as_it_counts(report, desk_classifier, noisy):
    report.show(desk_classifier, data=noisy)
    mistakes = report.figure("Commonest mistakes")
    confusions = desk_classifier.test(*noisy).confusions
    assert [int(row["rows"]) for row in report.rows_of(mistakes)] == [confusion.rows for confusion in confusions]
    for at, confusion in enumerate(confusions):
        mistakes.locator("td a").nth(at).click()
        rows = report.rows_of(report.locator("main"))
        assert [(row["label"], row["answer"]) for row in rows] == [
            (confusion.label, confusion.predicted)
        ] * confusion.rows
        report.go_back()


def test_mistakes_come_before_any_right_answer_where_room_is_short(report, desk_classifier, noisy, monkeypatch):
    monkeypatch.setattr(classifier_data, "MOST_EXAMPLES", 200)
    report.show(desk_classifier, data=noisy).go("Examples")
    expect(report.locator(".lead").first).to_contain_text("holds 200 of the 350 mistakes, and 0 of the 350 right")


def test_a_mistake_is_explained_against_its_true_label_and_as_it_was_read(desk_classifier, tmp_path):
    text = "Dear zebra team, my card courier and the refund\n\nKind regards, quux"
    sw.write_report(desk_classifier, tmp_path / "page.html", data=([text], ["refund"]))
    [reason] = page_data(tmp_path / "page.html")["examples"][0]["reasons"]
    expected = desk_classifier.explain(text, against="refund")
    assert expected.text != text
    assert (reason["label"], reason["against"]) == ("card", "refund")
    assert "".join(piece for piece, _ in reason["pieces"]) == text
    assert {piece: worth for piece, worth in reason["pieces"] if worth} == pytest.approx(
        {word: worth for word, worth in expected.contributions if abs(worth) >= 0.0005}, abs=0.001
    )


def test_the_labels_sort_by_any_column(report, desk_classifier, noisy):
    report.show(desk_classifier, data=noisy)
    table = report.figure("Each label")
    scores = desk_classifier.test(*noisy).labels
    names = table.locator("tbody td:first-child")
    expect(names).to_have_text([score.label for score in sorted(scores, key=lambda score: score.f1)])
    for sign in (-1, 1):
        table.get_by_role("button", name="recall").click()
        expect(names).to_have_text([score.label for score in sorted(scores, key=lambda score: sign * score.recall)])
        expect(table.get_by_role("button", name="recall")).to_be_focused()


def test_each_row_of_coverage_has_the_flag_that_gives_it(report, desk_classifier, command, write, tmp_path):
    texts, labels = desk(600, seed=2)
    texts = [f"{text} zebra" if row % 5 == 0 else text for row, text in enumerate(texts)]
    report.show(desk_classifier, data=(texts, labels))
    rows = report.rows_of(report.figure("Coverage"))
    expect(report.figure("Coverage")).to_contain_text(f"--abstain {rows[-1]['abstain']}")
    for row in (rows[0], rows[-1]):
        answers = desk_classifier.predict(texts, abstain=float(row["abstain"]))
        assert np.mean([answer is not None for answer in answers]) == pytest.approx(float(row["answered"]), abs=0.01)
    desk_classifier.save(tmp_path / "model")
    table = write("rows.csv", "text,label\n" + "".join(f"{a},{b}\n" for a, b in zip(texts, labels, strict=True)))
    assert float(command("classifier", "test", tmp_path / "model", table).out.split()[-3]) == float(rows[-1]["abstain"])


@pytest.mark.parametrize("names", [(True, False), (1.0, 2.5)])
def test_every_link_leads_to_examples(names, report):
    texts, labels = desk(400)
    labels = [names[(label == "card") ^ (row % 7 == 0)] for row, label in enumerate(labels)]
    model = sw.train_classifier(texts, labels, dim=60, sparsity=0.8, threads=1)
    links = example_links(report.show(model, data=(texts, labels)))
    assert len(set(links)) == 4
    report.locator("svg a:has(.against)").first.click()
    expect(report.locator(".stack .card b").first).to_contain_text("✗")
    expect(report.locator(".stack .card b", has_text="✓")).to_have_count(0)
    expect(report.locator("select").first).to_have_value(re.compile("|".join(map(str, names))))
    report.go("Training")
    accuracy = model.metadata["training"]["dev"]["accuracy"]
    expect(report.locator("main")).to_contain_text(f"accuracy of {accuracy:.1%}")
    assert float(report.rows_of(report.figure("Zeros"))[-1]["zeros"]) == pytest.approx(model.sparsity, abs=1e-4)
    report.go("Words")
    for link in set(links + example_links(report)[:8]):
        report.visit(link.removeprefix("#view="))
        expect(report.locator(".stack .card").first).to_be_visible()


def test_without_data_a_classifier_shows_its_scores_and_says_how_to_add_examples(report, desk_classifier):
    report.show(desk_classifier)
    expect(report.locator(".lead")).to_contain_text("--data to add explained examples")
    matrix = report.rows_of(report.figure("Confusions"))
    rows = desk_classifier.metadata["training"]["dev"]["rows"]
    assert sum(int(row[label]) for row in matrix for label in desk_classifier.labels) == rows
    assert not example_links(report)
    report.go("Examples")
    expect(report.locator("main")).to_contain_text("--data")
    report.keyboard.press("/")
    report.keyboard.type("courier")
    expect(report.locator(".grid h2")).to_have_text(["card"])
    report.keyboard.type("z")
    expect(report.locator("main")).to_contain_text("No label has “courierz”")


def test_given_examples_are_all_shown_and_are_searched_as_the_model_reads(report, desk_classifier):
    texts, labels = desk(60, seed=1)
    more = ["qqq", "card courier", "I can't top up, refnud it", "an award for the card", "a war on my card"]
    with recorded_warnings():
        report.show(desk_classifier, data=(texts + more, [*labels, "card", "never seen", "refund", "card", "card"]))
    expect(report.figure("Commonest mistakes")).to_contain_text("no known word")
    report.locator("a", has_text="never seen taken for").click()
    expect(report.locator("select").first).to_have_value("never seen")
    expect(report.locator(".stack .card")).to_have_count(1)
    report.go("Examples")
    report.get_by_text("Show all 65").click()
    expect(report.locator(".stack .card")).to_have_count(65)
    expect(report.locator(".card", has_text="qqq").locator("b")).to_have_text("✗ No known word")
    for query, text in (("can’t", more[2]), ("Top-Up", more[2]), ("refund top", more[2]), ("war", more[4])):
        report.locator("input").fill(query)
        expect(report.locator(".stack .text")).to_have_text([text])


def test_labels_and_texts_stay_text_on_a_phone(report, vectors):
    texts, labels = tickets()
    labels = [AWKWARD[0] if label == "account" else label for label in labels]
    texts = [f"{AWKWARD[2]} {text}" for text in texts]
    report.show(sw.train_classifier(texts, labels, vectors=vectors), data=(texts, labels)).on_a_phone()
    report.locator("svg a").first.click()
    expect(report.locator(".card b").first).to_contain_text(AWKWARD[0])
    expect(report.locator(".text").first).to_contain_text(AWKWARD[2])
    expect(report.locator(".text").first.locator("mark[style*='55%']").first).to_have_text(re.compile("bb"))
    for title in ("Training", "Overview", "Words"):
        report.go(title)
        assert report.evaluate("document.documentElement.scrollWidth") <= 360
    expect(report.figure("billing").locator("td").first).to_contain_text("aa")


def test_of_several_labels_one_that_is_only_missed_or_only_added_is_a_mistake(report, multi_classifier):
    rows = {
        "refnud money card courier zebra": ["card", "refund"],
        "hello": [],
        "card courier": ["card", "transfer"],
        "plastic delivery": ["card", "transfer"],
        "refund money": [],
    }
    report.show(multi_classifier, data=(list(rows), list(rows.values())))
    mistakes = report.figure("Commonest mistakes")
    assert [tuple(row.values()) for row in report.rows_of(mistakes)] == [
        ("transfer missed", "2"),
        ("refund given wrongly", "1"),
    ]
    mistakes.locator("td a").first.click()
    expect(report.locator(".stack .card")).to_have_count(2)
    expect(report.locator(".stack .card").first).to_contain_text("transfer was missed")
    report.go("Examples")
    both = report.locator(".card", has_text="refnud, read as refund")
    expect(both).to_contain_text("Ignored: zebra")
    expect(both.locator(".text")).to_have_count(2)
    expect(report.locator(".card", has_text="hello").locator("b")).to_have_text("✓ no label")
    report.go("Training")
    expect(report.locator("h2").first).to_have_text("Likeliest label is a true one")
    expect(report.locator(".lead")).to_contain_text("all the labels exactly right")


def test_every_label_of_many_has_its_words(report):
    labels = [f"label {number}" for number in range(120)] * 3
    with recorded_warnings():
        model = sw.train_classifier([f"please {label.replace(' ', '')}" for label in labels], labels, dim=20, epochs=1)
    report.show(model).go("Words")
    report.get_by_text("Show all 120").click()
    expect(report.locator(".grid").first.locator(".card")).to_have_count(120)


@pytest.mark.parametrize("name", ["releases/a815f5c/classifier", "versions/classifier-2"])
def test_an_older_file_has_every_view(name, report):
    report.show(DATA / f"{name}.safetensors")
    for title in ("Words", "Examples", "Training", "Overview"):
        report.go(title)
        assert not re.search("undefined|NaN|null", report.locator("main").inner_text())
