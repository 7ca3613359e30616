"""The report, opened from a file in headless Chromium."""

import re
import shutil

import numpy as np
import pytest
from helpers import CHINESE, chinese, dense, desk, recorded_warnings, speeches, tickets
from playwright.sync_api import expect, sync_playwright

import sparsewords as sw

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
AWKWARD = [
    "</script><script>window.hacked=1</script>",
    "<script>",
    "<img src=x onerror=window.hacked=1>",
    "[bold]",
    "__proto__",
    "a&b=#%",
    "<!--",
]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    page, faults = browser.new_context(offline=True).new_page(), []
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def open_report(model, **options):
        sw.write_report(model, tmp_path / "report.html", **options)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    assert page.evaluate("window.hacked") is None
    assert not faults


def go(page, title):
    page.locator("nav").get_by_text(title, exact=True).click()
    expect(page.locator("[aria-current]")).to_have_text(title)


def test_search_links_and_the_address(show, vectors):
    page = show(vectors)
    page.get_by_text("Show all 40").click()
    expect(page.locator(".grid .card")).to_have_count(40)
    page.keyboard.press("/")
    page.keyboard.type("aa1")
    page.reload()
    expect(page.locator(".grid .number").first).to_have_text(str(vectors["aa1"].argmax()))
    page.locator(".grid h2 a").first.press("Enter")
    top = vectors.top_words(int(vectors["aa1"].argmax()))[0].word
    page.locator("td a").get_by_text(top, exact=True).click()
    nearest = vectors.most_similar(top)[0]
    expect(page.locator(".columns .card").nth(1).locator("tr").first).to_contain_text(f"{nearest.score:.2f}")
    page.get_by_text("why?").first.click()
    expect(page.locator("main")).to_contain_text(f"the cosine, {nearest.score:.3f}"[:-1])
    page.go_back()
    expect(page.locator("input")).to_have_value(top)


def test_the_quiz_keeps_score(show, vectors):
    page = show(vectors)
    go(page, "Quiz")
    for number in range(10):
        expect(page.locator(".lead")).to_contain_text(f"Question {number + 1} of")
        words = page.evaluate(f"DATA.quiz[{number}].words")
        page.get_by_role("button", name=words[-1 if number < 7 else 0], exact=True).press("Enter")
        expect(page.locator("[data-focus]")).to_be_focused()
        page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("You found 7 of 10 intruders")


def test_words_stay_text_in_every_view_at_phone_width(show, vectors):
    matrix = dense(vectors)
    matrix[: len(AWKWARD)] = 9
    page = show(
        sw.WordVectors(AWKWARD + vectors.words[len(AWKWARD) :], matrix).edit(names={0: AWKWARD[2]}), title=AWKWARD[0]
    )
    page.set_viewport_size({"width": 360, "height": 700})
    for title in ("Dimensions", "Map", "Compare", "Health", "Quiz", "Word"):
        go(page, title)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for word in AWKWARD:
        page.locator("input").fill(word)
        page.reload()
        expect(page.locator("h2 bdi").first).to_have_text(word)
    assert page.locator("img").count() == 0


def test_light_and_dark(show, vectors):
    page = show(vectors)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)
    page.locator("#theme").click()
    expect(page.locator("body")).to_have_css("background-color", light)
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


def visit(page, state):
    page.goto(page.url.partition("#")[0] + f"#view={state}")


@pytest.fixture(scope="module")
def wide():
    """Its first word uses 60 of the 520 dimensions."""
    random = np.random.default_rng(0)
    matrix = random.random((300, 520)) * (random.random((300, 520)) < 0.05)
    matrix[0] = np.pad(np.linspace(2, 1, 60), (0, 460))
    return sw.WordVectors(["bank", "internationalisation", "necessary", *(f"w{n}" for n in range(297))], matrix)


def test_every_sense_can_be_reached_and_is_shown_on_a_phone(show, wide):
    page = show(wide)
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, "word&w=bank")
    page.get_by_text("Show all 60").click()
    page.get_by_text("neighbours in this sense").last.click()
    expect(page.locator("h2[data-focus] .number")).to_have_text("59")
    expect(page.locator(".columns .card").last.locator("tr").nth(3)).to_be_in_viewport()
    page.go_back()
    expect(page.get_by_text("neighbours in this sense")).to_have_count(60)
    visit(page, f"word&w={wide.most_similar('internationalisation')[0].word}")
    assert page.get_by_text("internationalisation", exact=True).last.evaluate("e => e.getClientRects().length") == 1


def test_a_misspelt_word_gets_suggestions(show, wide):
    page = show(wide)
    for state in ("word&w=neccesary", "word&w=encessary", "dimensions&q=necesary"):
        visit(page, state)
        expect(page.locator(".chip").first).to_have_text("necessary")


def test_results_sort_by_coherence_and_the_map_says_what_it_leaves_out(show, wide):
    page = show(wide)
    expect(page.locator("main")).to_contain_text("Coherence is how alike")
    visit(page, "dimensions&q=bank&sort=coherence&all=1")
    expect(page.locator(".grid .number")).to_have_count(60)
    shown = [wide.dimensions()[int(number)].coherence for number in page.locator(".grid .number").all_inner_texts()[:5]]
    assert shown == pytest.approx(
        sorted((each.coherence for each in wide.dimensions()[:60]), reverse=True)[:5], abs=0.01
    )
    go(page, "Map")
    expect(page.locator("main")).to_contain_text("the 500 most coherent of the 520 dimensions")


def example_links(page):
    return page.locator("main a[href*='view=examples']").evaluate_all("links => links.map((link) => link.href)")


@pytest.mark.parametrize("names", [(True, False), (1.0, 2.5)])
def test_every_link_leads_to_examples(names, show):
    texts, labels = desk(400)
    noisy = [names[(label == "card") ^ (row % 7 == 0)] for row, label in enumerate(labels)]
    model = sw.train_classifier(texts, noisy, dim=60, sparsity=0.8, threads=1)
    page = show(model, data=(texts, noisy))
    links = example_links(page)
    assert len(set(links)) == 4
    page.locator(".matrix td.against a").first.click()
    expect(page.locator(".stack .card b").first).to_contain_text("✗")
    expect(page.locator(".stack .card b", has_text="✓")).to_have_count(0)
    expect(page.locator("select").first).to_have_value(re.compile("|".join(map(str, names))))
    go(page, "Training")
    expect(page.locator("main")).to_contain_text(
        f"accuracy of {100 * model.metadata['training']['dev']['accuracy']:.1f}%"
    )
    go(page, "Words")
    for link in set(links + example_links(page)):
        page.goto(link)
        expect(page.locator(".stack .card").first).to_be_visible()


def test_without_data_a_classifier_shows_its_scores_and_says_how_to_add_examples(show, desk_classifier):
    page = show(desk_classifier)
    expect(page.locator(".lead")).to_contain_text("--data to add explained examples")
    rows = desk_classifier.metadata["training"]["dev"]["rows"]
    assert sum(int(cell or 0) for cell in page.locator(".matrix td").all_inner_texts()) == rows
    assert not example_links(page)
    go(page, "Examples")
    expect(page.locator("main")).to_contain_text("--data")
    page.keyboard.press("/")
    page.keyboard.type("courier")
    expect(page.locator(".grid h2")).to_have_text(["card"])


def test_given_examples_are_all_shown_and_match_whole_words(show, desk_classifier):
    texts, labels = desk(60, seed=1)
    with recorded_warnings():
        page = show(desk_classifier, data=([*texts, "qqq", "card courier"], [*labels, "card", "never seen"]))
    page.locator("a", has_text="never seen taken for").click()
    expect(page.locator("select").first).to_have_value("never seen")
    expect(page.locator(".stack .card")).to_have_count(1)
    go(page, "Examples")
    page.get_by_text("Show all 62").click()
    expect(page.locator(".stack .card")).to_have_count(62)
    expect(page.locator(".card", has_text="qqq").locator("b")).to_have_text("✗ No known word")
    page.locator("input").fill("car")
    expect(page.locator(".stack .card")).to_have_count(0)


def test_a_tiny_dense_model(show):
    page = show(sw.WordVectors(["a", "b"], [[1, -2], [3, 4]]))
    for title in ("Map", "Word", "Health", "Quiz"):
        go(page, title)
    expect(page.locator("h1")).to_have_text("No quiz")


def test_a_classifier(show, vectors):
    texts, labels = tickets()
    labels = [AWKWARD[0] if label == "account" else label for label in labels]
    texts = [f"{AWKWARD[2]} {text}" for text in texts]
    page = show(sw.train_classifier(texts, labels, vectors=vectors), data=(texts, labels))
    page.set_viewport_size({"width": 360, "height": 700})
    page.locator(".matrix td a").first.click()
    expect(page.locator(".card b").first).to_contain_text(AWKWARD[0])
    expect(page.locator(".text").first).to_contain_text(AWKWARD[2])
    expect(page.locator(".text").first.locator("mark[style*='55%']").first).to_have_text(re.compile("bb"))
    for title in ("Training", "Overview", "Words"):
        go(page, title)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator(".card", has_text="billing").locator("td").first).to_contain_text("aa")


def percent(share):
    return f"{100 * share:.{2 if share < 0.1 else 1}f}"


def test_a_point_of_a_chart_leads_to_its_passages(show, study, theme_of):
    number = theme_of["e"]
    page = show(study, cluster="author")
    expect(page.locator(".grid .card")).to_have_count(8)
    expect(page.locator("#holdings b")).to_have_text(["year", "party"])
    page.keyboard.press("/")
    page.keyboard.type("social security")
    expect(page.locator(".grid .card")).to_contain_text(f"stability {study.themes[number].stability:.2f}")
    page.locator(".grid h2 a").click()
    expect(page.locator(".passage .text").first).to_have_text(study.passages(number)[0].text)
    low, high = study.compare("party", cluster="author")[number].intervals["Whig"]
    page.get_by_label(re.compile(f"Whig: .* interval {percent(low)}.* to {percent(high)}%, from 10 clusters")).click()
    best = study.passages(number, where={"party": "Whig"})[0]
    expect(page.locator(".passage .text").first).to_have_text(best.text)
    expect(page.locator(".passage").first.locator("mark")).to_have_text([best.text[a:b] for a, b in best.spans])
    page.get_by_label(re.compile("^1930–1931: ")).press("Enter")
    expect(page.locator("#passages h2")).to_contain_text("1930")
    expect(page.locator(".passage .text").first).to_have_text(
        study.passages(number, where={"year": "1930..1931"})[0].text
    )


def test_a_document_with_no_cluster_is_a_unit_of_its_own(show):
    rows = [row | {"party": "Free", "author": ""} if at % 20 == 0 else row for at, row in enumerate(speeches())]
    page = show(sw.find_themes(rows, themes=8), cluster="author")
    page.locator(".grid h2 a").first.click()
    expect(page.get_by_label(re.compile("^Tory: .* from 9 clusters"))).to_have_count(1)
    expect(page.get_by_label(re.compile("^Free: .* from 6 clusters"))).to_have_count(1)


def test_differences_and_word_usage(show, study, theme_of):
    page = show(study)
    go(page, "Differences")
    page.locator("select").select_option("party")
    expect(page.locator(".grid .number").first).to_have_text(str(theme_of["a"]))
    go(page, "Word usage")
    page.locator("a.chip").first.click()
    expect(page.locator("input")).to_have_value("energy")
    expect(page.locator(".grid .card").first.locator(".chip").first).to_contain_text("cc")
    expect(page.locator(".grid .card").last.locator(".chip").first).to_contain_text("dd")


def test_a_studys_texts_and_columns_stay_text_at_phone_width(show):
    rows = [
        {"__proto__": AWKWARD[number % 3], "year": row["year"], "text": row["text"].replace(".", f" {AWKWARD[2]}")}
        for number, row in enumerate(speeches(30))
    ]
    with recorded_warnings():
        page = show(sw.find_themes(rows, themes=8, verbatim=True).edit(names={0: AWKWARD[0]}))
    page.set_viewport_size({"width": 360, "height": 700})
    for state in ("themes", "differences&by=__proto__", "usage&w=energy&by=__proto__", "theme&t=0&by=__proto__&g=0"):
        page.goto(page.url.partition("#")[0] + f"#view={state}")
        expect(page.locator("main")).to_contain_text(AWKWARD[0])
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator(".passage").first).to_contain_text(AWKWARD[2])
    assert page.locator("img").count() == 0


def test_a_classifier_of_several_labels(show, multi_classifier):
    page = show(multi_classifier, data=(["refnud money card courier zebra", "hello"], [["card", "refund"], []]))
    expect(page.locator("main")).to_contain_text("micro-F1")
    expect(page.locator(".card", has_text="Coverage")).to_contain_text("100.0%")
    go(page, "Examples")
    both = page.locator(".card", has_text="refnud, read as refund")
    expect(both).to_contain_text("Ignored: zebra")
    expect(both.locator(".text")).to_have_count(2)
    expect(page.locator(".card", has_text="hello").locator("b")).to_have_text("✓ no label")


def test_words_are_marked_and_found_in_chinese(show):
    texts, _ = chinese()
    page = show(sw.find_themes([f"😀😀{text}" for text in texts], themes=3))
    page.get_by_label("Find a theme by a word").fill("足球")
    expect(page.locator(".grid .card")).to_have_count(1)
    page.locator(".grid .card a").first.click()
    expect(page.locator("mark").first).to_be_visible()
    assert set(page.locator("mark").all_inner_texts()) <= set(CHINESE["体育"])


def test_a_theme_is_found_by_any_form_of_its_words(show):
    texts = ["the tariffs and duties on wool", "a tariff on wool, as the tariffs go", "our ships sail the ocean"] * 40
    page = show(sw.find_themes(texts, themes=2, phrases=False))
    page.get_by_label("Find a theme by a word").fill("duty")
    expect(page.locator(".grid .card")).to_have_count(1)
