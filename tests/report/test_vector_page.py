"""The page of word vectors in Chromium, and on it what all three pages share."""

import re
import struct
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
from helpers import AWKWARD, dense, page_data, topic_lines, train
from playwright.sync_api import expect

import sparsewords as sw

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def wide():
    """Its first word uses 60 of the 520 dimensions."""
    random = np.random.default_rng(0)
    matrix = random.random((300, 520)) * (random.random((300, 520)) < 0.05)
    matrix[0] = np.pad(np.linspace(2, 1, 60), (0, 460))
    return sw.WordVectors(["bank", "internationalisation", "necessary", *(f"w{n}" for n in range(297))], matrix)


@pytest.fixture(scope="module")
def wide_page(wide, tmp_path_factory):
    path = tmp_path_factory.mktemp("wide") / "page.html"
    sw.write_report(wide, path)
    return path


@pytest.fixture(scope="module")
def subjects():
    """Dimension n has thirty words of its own. "Music" has a little of every one, and "bank" two senses."""
    matrix = np.repeat(np.eye(12), 30, axis=0) + 0.1 * np.repeat(np.roll(np.eye(12), 1, axis=1), 30, axis=0)
    words = [f"{'abcdefghijkl'[row // 30] * 3}{'x' * (row % 30 + 1)}" for row in range(360)]
    named = {
        "classical": np.eye(12)[3] + 0.6 * np.eye(12)[0],
        "music": np.eye(12)[0] * 0.9 + 0.01,
        "can't": np.eye(12)[5] * 2,
        "top_up": np.eye(12)[6] * 2,
        "award": np.eye(12)[7] * 2,
        "war": np.eye(12)[8] * 2,
        "bank": (np.eye(12)[2] + np.eye(12)[9]) * 0.9,
    }
    common = [f"the{number}" for number in range(5)]
    return sw.WordVectors([*common, *named, *words], np.vstack([np.full((5, 12), 0.01), *named.values(), matrix]))


def test_search_links_and_the_address(report, vectors):
    report.show(vectors)
    report.get_by_text("Show all 40").click()
    expect(report.locator(".grid .card")).to_have_count(40)
    report.keyboard.press("/")
    report.keyboard.type("aa1")
    report.reload()
    expect(report.locator(".grid .number").first).to_have_text(str(vectors["aa1"].argmax()))
    report.locator(".grid h2 a").first.press("Enter")
    top = vectors.top_words(int(vectors["aa1"].argmax()))[0].word
    report.locator("td a").get_by_text(top, exact=True).click()
    assert report.title().startswith(f"{top} · What is a word made of?")
    nearest = vectors.most_similar(top)[0]
    expect(report.figure("Nearest words").locator("tbody tr").first).to_contain_text(f"{nearest.score:.2f}")
    report.get_by_text("why?").first.click()
    expect(report.locator("main")).to_contain_text(f"the cosine, {nearest.score:.3f}"[:-1])
    report.go_back()
    expect(report.locator("input")).to_have_value(top)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("music", [0]),
        ("MUSI", [0]),
        ("classical music", [0, 3]),
        ("can’t", [5]),
        ("Top-up", [6]),
        ("war", [8]),
        ("11", [11]),
    ],
)
def test_a_query_finds_the_dimensions_that_it_uses_strongly(query, found, report, subjects):
    report.show(subjects).locator("input").fill(query)
    expect(report.locator(".grid .number")).to_have_text(list(map(str, found)))


def test_a_misspelt_word_gets_suggestions(report, wide_page):
    report.open(wide_page)
    for state in ("word&w=neccesary", "word&w=encessary", "dimensions&q=necesary", "pair&a=bank&b=necessarys"):
        report.visit(state)
        expect(report.locator(".chip").first).to_have_text("necessary")
    report.visit("dimensions&q=(%3F%5C")
    expect(report.locator("main")).to_contain_text("No word is spelled “(?\\”")


def test_the_first_words_to_try_have_several_senses(report, subjects):
    report.show(subjects).go("Word")
    words = report.locator(".grid h2").all_inner_texts()
    assert words[0] == "bank"
    assert len(set(words)) == len(words)


def test_the_quiz_keeps_its_score_wherever_the_reader_goes(report, vectors, tmp_path):
    report.show(vectors).on_a_phone()
    questions = page_data(tmp_path / "report-1.html")["quiz"]
    for number in range(10):
        report.go("Quiz")
        expect(report.locator(".lead")).to_contain_text(f"Question {number + 1} of")
        report.get_by_role("button", name=questions[number]["words"][-1 if number < 7 else 0], exact=True).click()
        expect(report.locator("button.main")).to_be_focused()
        expect(report.locator("button.main")).to_be_in_viewport(ratio=1)
        report.keyboard.press("Enter")
        report.go("Health") if number % 2 else report.reload()
    report.go("Quiz")
    expect(report.locator("h1")).to_have_text("You found 7 of 10 intruders")


def test_words_stay_text_in_every_view_and_in_what_is_saved(report, vectors):
    words = [*AWKWARD, '=HYPERLINK("x")', "-1+2", "a,b\x07"]
    matrix = dense(vectors)
    matrix[: len(words)] = 9
    model = sw.WordVectors(words + vectors.words[len(words) :], matrix).edit(names={0: AWKWARD[2]})
    report.show(model, title=AWKWARD[0]).on_a_phone()
    for title in ("Dimensions", "Map", "Compare", "Health", "Quiz", "Word"):
        report.go(title)
        assert report.evaluate("document.documentElement.scrollWidth") <= 360
    for word in AWKWARD:
        report.locator("input").fill(word)
        report.reload()
        expect(report.locator("h2").first).to_contain_text(f"{word} uses")
    report.visit("dimension&n=0")
    figure = report.figure("Top words")
    saved = {row["word"] for row in report.rows_of(figure)}
    assert saved >= {*AWKWARD, '\'=HYPERLINK("x")', "'-1+2", "a,b\x07"}
    picture = ElementTree.parse(report.saved(figure.get_by_text("SVG")))
    assert {part.tag.removeprefix(SVG) for part in picture.iter()} == {"svg", "g", "rect", "line", "text"}
    assert "<script>" in [text.text for text in picture.iter(f"{SVG}text")]
    assert report.locator("img").count() == 0


def test_light_and_dark(report, vectors):
    report.show(vectors)
    light = report.evaluate("getComputedStyle(document.body).backgroundColor")
    report.emulate_media(color_scheme="dark")
    expect(report.locator("body")).not_to_have_css("background-color", light)
    report.locator("#theme").click()
    expect(report.locator("body")).to_have_css("background-color", light)
    report.reload()
    expect(report.locator("body")).to_have_css("background-color", light)


def test_a_chart_is_saved_alike_from_a_dark_phone_and_a_light_desktop(report, vectors):
    report.show(vectors).go("Health")
    figure = report.figure("Loss")
    light = report.saved(figure.get_by_text("SVG")).read_text()
    report.locator("#theme").click()
    report.on_a_phone()
    assert report.saved(figure.get_by_text("SVG")).read_text() == light
    picture = ElementTree.fromstring(light)
    assert picture.find(f"{SVG}rect").get("fill") == "rgb(255, 255, 255)"
    assert {"Loss", "share of training done"} <= {text.text for text in picture.iter(f"{SVG}text")}
    assert not re.search("var\\(|href", light)
    png = report.saved(figure.get_by_text("PNG")).read_bytes()
    assert struct.unpack(">II", png[16:24]) == (3 * int(picture.get("width")), 3 * int(picture.get("height")))
    losses = [point["loss"] for point in vectors.metadata["training"]["history"]]
    assert [float(row["loss"]) for row in report.rows_of(figure)] == losses


def test_a_printed_page_has_no_buttons_and_says_what_it_leaves_out(report, vectors, tmp_path):
    report.show(vectors).locator("#theme").click()
    report.pdf(path=tmp_path / "page.pdf")
    text = " ".join(page.extract_text() for page in pypdf.PdfReader(tmp_path / "page.pdf").pages)
    assert "24 of 40" in text
    assert not re.search("Show all|Save as|Quiz", text)
    report.emulate_media(media="print")
    expect(report.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_list_is_one_stop_and_the_arrows_move_within_it(report, vectors):
    report.show(vectors)
    titles = report.locator(".grid h2 a")
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab"):
        report.keyboard.press(key)
    expect(titles.first).to_be_focused()
    for key in ("ArrowDown", "ArrowDown", "ArrowRight"):
        report.keyboard.press(key)
    expect(report.locator(".grid .card").nth(2).locator(".chip").first).to_be_focused()
    report.keyboard.press("ArrowUp")
    expect(titles.nth(1)).to_be_focused()
    report.keyboard.press("Tab")
    expect(report.get_by_text("Show all 40")).to_be_focused()
    report.keyboard.press("Enter")
    expect(titles.nth(24)).to_be_focused()


def test_a_page_works_where_storage_is_forbidden(report, vectors):
    report.add_init_script(
        "for (const name of ['localStorage', 'sessionStorage'])"
        " Object.defineProperty(window, name, { get() { throw new Error('forbidden'); } });"
    )
    report.show(vectors).locator(".grid h2 a").last.click()
    report.go_back()
    expect(report.locator(".grid h2 a").last).to_be_focused()


def test_every_sense_can_be_reached_and_is_shown_on_a_phone(report, wide, wide_page):
    report.open(wide_page).on_a_phone()
    report.visit("word&w=bank")
    report.get_by_text("Show all 60").click()
    report.get_by_text("neighbours in this sense").last.click()
    expect(report.locator("h2[data-focus] .number")).to_have_text("59")
    expect(report.locator(".columns .card").last.locator("tr").nth(3)).to_be_in_viewport()
    report.go_back()
    expect(report.get_by_text("neighbours in this sense")).to_have_count(60)
    report.visit(f"word&w={wide.most_similar('internationalisation')[0].word}")
    assert report.get_by_text("internationalisation", exact=True).last.evaluate("e => e.getClientRects().length") == 1


def test_all_that_two_words_share_can_be_opened(report, wide_page):
    report.open(wide_page).visit("pair&a=bank&b=bank")
    report.get_by_text("Show all 60").click()
    expect(report.figure("share").locator("tbody tr")).to_have_count(60)


def test_results_sort_by_coherence_and_the_map_says_what_it_leaves_out(report, wide, wide_page):
    report.open(wide_page).visit("dimensions&q=bank&sort=coherence")
    shown = [float(row["coherence"]) for row in report.rows_of(report.locator("main"))]
    assert shown == pytest.approx(sorted((each.coherence for each in wide.dimensions()[:60]), reverse=True), abs=0.001)
    report.go("Map")
    expect(report.locator("main")).to_contain_text("the 500 most coherent of the 520 dimensions")


def test_health_has_the_warning_that_training_gave(report, write):
    small = train(write("few.txt", "\n".join(topic_lines(300))))
    report.show(small)
    expect(report.locator(".caution").first).to_contain_text("The model is under-trained")
    report.go("Health")
    expect(report.locator("h1")).to_contain_text("warning")
    zeros = report.rows_of(report.figure("Zeros"))
    assert float(zeros[-1]["zeros"]) == pytest.approx(small.sparsity, abs=1e-4)


@pytest.mark.parametrize("record", [{}, {"training": {"tokens": "many"}}, {"training": {"history": [3, None]}}])
def test_health_judges_vectors_from_anywhere(record, report):
    matrix = np.eye(20) * 0.1
    words = [f"w{number}" for number in range(20)]
    report.show(sw.WordVectors(words, matrix, metadata=record)).go("Health")
    expect(report.locator("h1")).to_have_text("The model's health is good")
    matrix[:, 0] = 1
    report.show(sw.WordVectors(words, matrix, metadata=record)).go("Health")
    expect(report.locator(".caution")).to_have_text(re.compile("The model has collapsed"))


@pytest.mark.parametrize("matrix", [[[1, -2], [3, 4]], [[0, 0], [0, 0]]])
def test_a_tiny_model(matrix, report):
    report.show(sw.WordVectors(["a", "b"], matrix))
    for title in ("Map", "Word", "Health", "Quiz"):
        report.go(title)
    expect(report.locator("h1")).to_have_text("No quiz")
