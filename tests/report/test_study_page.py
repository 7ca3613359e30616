"""The page of a study, in Chromium. Its figures must be those of the commands."""

import json
import re
import shlex

import pytest
from helpers import AWKWARD, CHINESE, SUBJECTS, chinese, recorded_warnings, sheet, speeches
from playwright.sync_api import expect

import sparsewords as sw
from sparsewords.report import answers, quotes


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Writes a study's page once."""

    def write_page(study, **options):
        folder = tmp_path_factory.mktemp("page")
        study.save(folder / "study")
        sw.write_report(folder / "study", folder / "page.html", **options)
        return folder / "page.html"

    return write_page


@pytest.fixture(scope="module")
def three_parties():
    rows = [row | {"party": "Free"} if at % 20 in (0, 2, 4) else row for at, row in enumerate(speeches())]
    return sw.find_themes(rows, themes=8)


@pytest.fixture(scope="module")
def long_page(three_parties, written):
    return written(three_parties, cluster="author")


@pytest.fixture(scope="module")
def july():
    return sw.find_themes(sheet()).apply(sheet(500, 1, tuple(SUBJECTS)[:5], [0.45, 0.1, 0.15, 0.15, 0.15]))


@pytest.fixture(scope="module")
def short_page(july, written):
    return written(july)


def theme_with(study, word):
    return int(study.vectors[word].argmax())


def test_a_point_of_a_chart_leads_to_its_passages(report, three_parties, long_page):
    study = three_parties
    number = theme_with(study, "ee1")
    report.open(long_page)
    expect(report.locator(".grid .card")).to_have_count(8)
    expect(report.locator("#holdings b")).to_have_text(["year", "party"])
    expect(report.locator(".lead").first).to_contain_text("periods of 2 years: the first is 1900–1901")
    report.keyboard.press("/")
    report.keyboard.type("social security")
    expect(report.locator(".grid .card")).to_contain_text(f"stability {study.themes[number].stability:.2f}")
    report.locator(".grid h2 a").click()
    first = report.locator(".quote").first
    expect(first).to_contain_text(f"year: {study.passages(number)[0].metadata['year']} ")
    expect(first.locator(".text")).to_have_text(study.passages(number)[0].text)
    report.get_by_role("link", name=re.compile("^1930–1931: ")).press("Enter")
    expect(report.locator("#quotes h2")).to_have_text("Best passages in 1930–1931")
    expect(first.locator(".text")).to_have_text(study.passages(number, where={"year": "1930..1931"})[0].text)
    report.choose("Column", "party")
    report.get_by_role("link", name=re.compile("^Whig: .*n = 10")).click()
    best = study.passages(number, where={"party": "Whig"}, topn=5)
    expect(report.locator(".quote .text")).to_have_text([passage.text for passage in best])
    expect(first.locator("mark")).to_have_text([best[0].text[start:end] for start, end in best[0].spans])


@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"Step": "10 years"},
        {"Column": "party"},
        {"Column": "party", "Hold fixed": "year"},
        {"Column": "party", "Compare": "Whig", "With": "Free"},
        {"Column": "party", "Compare": "Tory", "Hold fixed": "year"},
    ],
)
def test_every_answer_is_that_of_the_command_that_the_page_shows(choices, report, long_page, command):
    report.open(long_page).go("Differences")
    for menu, option in choices.items():
        report.choose(menu, option)
    words = shlex.split(report.locator("code").inner_text())
    assert all(option.removesuffix(" years") in " ".join(words) for option in choices.values())
    expected = command(*words[1:3], long_page.with_name("study"), *words[4:], "--json").json()
    rows = sorted(report.rows_of(report.locator(".stack .card").first), key=lambda row: int(row["theme"]))
    assert [row["summary"] for row in rows] == [result["summary"].replace("_", " ") for result in expected]
    assert [float(row["q"]) for row in rows] == pytest.approx([result["q"] for result in expected], rel=1e-4)
    expect(report.locator("#findings")).to_contain_text(f"{sum(result['q'] < 0.05 for result in expected)} of 8")
    expect(report.locator("main")).to_contain_text("The unit is each value of author")

    clearest = min(expected, key=lambda result: result["p"])
    points = report.rows_of(report.locator(".grid .card").first)
    for name, values in (
        ("share", clearest["means"].values()),
        ("high", [i[1] for i in clearest["intervals"].values()]),
    ):
        assert [float(point[name]) for point in points] == pytest.approx(list(values), rel=1e-3)
    assert [int(point["values of author"]) for point in points] == list(clearest["sizes"].values())


def test_the_difference_of_two_groups_is_the_first_less_the_second(report, three_parties, long_page):
    report.open(long_page)
    for first, second, sign in ((2, 1, 1), (1, 2, -1)):
        report.visit(f"differences&by=party&first={first}&second={second}")
        row = report.rows_of(report.figure("Differences in"))[0]
        effect = float(row["Whig minus Tory" if sign > 0 else "Tory minus Whig"])
        assert int(row["theme"]) == theme_with(three_parties, "aa1")
        assert float(row["low"]) < effect < float(row["high"])
        assert sign * effect > 0


def test_two_groups_with_no_test_on_the_page_are_still_compared(report, three_parties, monkeypatch):
    monkeypatch.setattr(answers, "PAIRED_GROUPS", 2)
    report.show(three_parties).visit("differences&by=party&first=0&second=2")
    expect(report.locator("#findings")).to_contain_text("no test")
    expect(report.figure("Differences in")).not_to_contain_text("interval")
    expect(report.locator("code")).to_contain_text("--where party=Free --where party=Whig")
    assert [row["party"] for row in report.rows_of(report.locator(".grid .card").first)] == ["Free", "Whig"]


def test_back_from_a_sparkline_returns_to_its_theme(report, long_page):
    report.open(long_page).locator(".spark").last.click()
    report.go_back()
    expect(report.locator(".grid h2 a").last).to_be_focused()


def test_a_group_chart_has_an_axis_and_says_what_it_counts(report, long_page):
    report.open(long_page).visit("theme&t=0&by=party")
    chart = report.figure("Its share")
    texts = chart.locator("svg text").all_text_contents()
    assert {"0%", "share of the average document's words", "Free (n = 3)"} <= set(texts)
    assert sum(bool(re.fullmatch(r"[\d.]+% \([\d.]+% to [\d.]+%\)", text)) for text in texts) == 3
    expect(chart).to_contain_text("n counts values of author")
    expect(report.locator(".caution")).to_contain_text("1 of the 3 groups had under 5 ('Free')")


def test_a_document_with_no_cluster_is_a_unit_of_its_own(report):
    rows = [row | {"party": "Free", "author": ""} if at % 20 == 0 else row for at, row in enumerate(speeches())]
    report.show(sw.find_themes(rows, themes=8), cluster="author").visit("theme&t=0&by=party")
    sizes = {row["party"]: row["values of author"] for row in report.rows_of(report.figure("Its share"))}
    assert sizes == {"Free": "6", "Tory": "9", "Whig": "10"}


def test_a_rating_is_a_scale_as_it_is_for_the_command(report):
    study = sw.find_themes([{"stars": at % 5 + 1, "text": row["text"]} for at, row in enumerate(speeches())], themes=8)
    report.show(study).visit("theme&t=0")
    expect(report.figure("Its share")).to_contain_text(study.compare("stars")[0].summary.partition(" changes ")[2])


def test_word_usage_is_that_of_the_command_with_its_warning(report, three_parties, long_page):
    report.open(long_page).go("Word usage")
    report.locator("a.chip").first.click()
    expect(report.locator("input")).to_have_value("energy")
    expect(report.locator(".grid .card").first.locator(".chip").first).to_contain_text("cc")
    expect(report.locator(".grid .card").last.locator(".chip").first).to_contain_text("dd")
    report.choose("Column", "party")
    with recorded_warnings() as warned:
        expected = three_parties.usage("energy", "party", cluster="author", topn=8)
    expect(report.locator(".caution")).to_contain_text(warned[0], ignore_case=True)
    expect(report.locator(".grid .chip")).to_have_text([word for group in expected for word, _ in group.neighbors])
    expect(report.locator(".grid .quote mark").first).to_have_text("energy")
    assert [int(row["uses"]) for row in report.rows_of(report.figure("How often"))] == [own.uses for own in expected]


@pytest.mark.parametrize("query", ["the", "Security", "social-security"])
def test_any_word_has_its_counts_and_its_passages(query, report, three_parties, long_page):
    report.open(long_page).visit(f"usage&by=party&w={query}")
    expect(report.locator("#quotes mark").first).to_have_text(query.replace("-", " "), ignore_case=True)
    with recorded_warnings():
        expected = [own.uses for own in three_parties.usage(query, "party")]
    assert [int(row["uses"]) for row in report.rows_of(report.figure("How often"))] == expected


def test_texts_and_columns_stay_text_on_a_phone(report):
    rows = [
        {"__proto__": AWKWARD[number % 3], "year": row["year"], "text": row["text"].replace(".", f" {AWKWARD[2]}")}
        for number, row in enumerate(speeches(30))
    ]
    with recorded_warnings():
        report.show(sw.find_themes(rows, themes=8, verbatim=True).edit(names={0: AWKWARD[0]})).on_a_phone()
    for state in (
        "themes",
        "differences&by=__proto__&first=0",
        "usage&w=energy&by=__proto__",
        "theme&t=0&by=__proto__&g=0",
    ):
        report.visit(state)
        expect(report.locator("main")).to_contain_text(AWKWARD[0])
        assert report.evaluate("document.documentElement.scrollWidth") <= 360
    expect(report.locator(".quote").first).to_contain_text(AWKWARD[2])
    assert report.locator("img").count() == 0
    report.choose("Compare", AWKWARD[0])
    assert f"__proto__={AWKWARD[0]}" in shlex.split(report.locator("code").inner_text())


def test_words_are_marked_and_found_in_chinese(report):
    texts, _ = chinese()
    report.show(sw.find_themes([f"😀😀{text}" for text in texts], themes=3)).locator("input").fill("足球")
    expect(report.locator(".grid .card")).to_have_count(1)
    report.locator(".grid .card a").first.click()
    expect(report.locator("mark").first).to_be_visible()
    assert set(report.locator("mark").all_inner_texts()) <= set(CHINESE["体育"])


def test_a_query_is_read_as_the_study_reads_text(report):
    texts = ["the tariff and duties on wool", "a tariff on wool, as the tariffs go", "we can't top up our ships"] * 40
    report.show(sw.find_themes([*texts, "an award for ships", "a war of ships"], themes=2, phrases=False))
    for query, count in {"Tariffs": 80, "duty": 40, "can’t": 40, "top-up": 40, "war": 1, "shi": 42}.items():
        report.locator("input").fill(query)
        expect(report.locator("main")).to_contain_text(f"and in {count} row")
    report.locator("input").fill("tariffs")
    expect(report.locator(".grid .card")).to_have_count(1)
    report.locator("input").fill("woool")
    expect(report.locator("main")).to_contain_text("No theme and no row on this page has “woool”. Perhaps:wool")


def test_short_texts_are_counted_and_every_row_can_be_read(report, july, short_page):
    table = july.table()
    theme = july.themes[0]
    report.open(short_page).go("Counts")
    counts = report.rows_of(report.figure("Rows by their main theme"))
    assert sorted(int(row["rows"]) for row in counts if row["theme"] != "no theme") == sorted(
        t.rows for t in july.themes
    )
    report.figure("Rows by theme and channel").locator(f"a[href*='t={theme.number}&by=channel&g=0']").click()
    pairs = zip(table["message"], table["main_theme"], table["channel"], strict=True)
    expected = [text for text, main, channel in pairs if channel == "chat" and main == theme.name]
    expect(report.locator("#quotes h2")).to_have_text(f"{len(expected)} rows in chat")
    assert sorted(row["text"] for row in report.rows_of(report.locator("#quotes"))) == sorted(expected)


def test_a_full_page_says_how_many_rows_it_has_room_for(report, july, monkeypatch):
    monkeypatch.setattr(quotes, "MOST_QUOTES", 100)
    report.show(july).visit("theme&t=0")
    expect(report.locator("#quotes")).to_contain_text(re.compile(rf"{july.themes[0].rows} rows.*room for \d+ of them"))


def test_what_is_new_is_what_apply_found(report, july, short_page):
    report.open(short_page).go("New")
    new = [str(theme.number) for theme in july.themes if theme.new]
    assert new
    expect(report.locator(".grid .number")).to_have_text(new)
    rows = report.rows_of(report.figure("How the old themes"))
    assert [(int(row["theme"]), row["change"]) for row in rows] == [(own.theme, own.verdict) for own in july.shifts]


def applied(report, page, command):
    """The study as the command leaves it, with the edits that the page saves."""
    report.go("Edits")
    file = report.saved(report.get_by_role("button", name="Save edits.json"))
    study = page.with_name("study")
    assert command("themes", "edit", study, "--edits", file, "-o", page.with_name("edited")).status == 0
    return sw.load_study(page.with_name("edited")), json.loads(file.read_text())


def test_names_merges_and_drops_are_saved_for_the_command(report, july, short_page, command):
    def rename(theme, name):
        report.visit(f"theme&t={theme}")
        report.get_by_label("Its name").fill(name)
        report.keyboard.press("Enter")

    def merge(theme, into):
        report.visit(f"theme&t={theme}")
        report.get_by_label("Merge it into").select_option(str(into))
        report.get_by_role("button", name="Merge").click()

    report.open(short_page)
    rename(0, "Lieferung “ä”")
    rename(1, "lost on merging")
    for refused in ("12", "LIEFERUNG “Ä”"):
        rename(4, refused)
        expect(report.locator("h1")).not_to_contain_text(refused)
    merge(2, into=1)
    merge(1, into=0)
    report.visit("theme&t=3")
    report.get_by_role("button", name="Drop it").click()
    report.reload()
    expect(report.locator("nav")).to_contain_text("Edits (4)")
    report.go("Themes")
    expect(report.figure("Lieferung")).to_contain_text("takes in 1, 2")
    edited, file = applied(report, short_page, command)
    assert (file["merge"], file["drop"]) == ([[0, 1, 2]], [3])
    expected = july.edit(names={0: "Lieferung “ä”"}, merge=[[0, 1, 2]], drop=[3])
    assert edited.themes == expected.themes
    report.get_by_role("button", name="Undo: theme 3").click()
    expect(report.locator("nav")).to_contain_text("Edits (3)")
    report.show(edited)
    expect(report.locator("nav a").last).to_have_text("Edits")


def test_a_cut_through_the_tree_merges_what_the_command_would(report, july, short_page, command):
    report.open(short_page).go("Tree")
    report.choose("Themes to leave", "2")
    report.get_by_role("button", name="Merge down to 2 themes").click()
    assert applied(report, short_page, command)[0].themes == july.edit(themes=2).themes


def test_no_edit_is_lost_or_left_behind(report, short_page, command):
    report.open(short_page).visit("theme&t=4")
    report.get_by_label("Its name").fill("mine")
    report.get_by_label("Merge it into").select_option("3")
    report.get_by_role("button", name="Merge").click()
    report.visit("theme&t=3")
    expect(report.locator("h1")).to_contain_text("mine")
    report.get_by_label("Merge it into").select_option("2")
    report.get_by_role("button", name="Merge").click()
    report.get_by_role("button", name="Keep it after all").click()
    report.visit("theme&t=0")
    report.get_by_role("button", name="Drop it").click()
    _, file = applied(report, short_page, command)
    assert (file["names"], file["merge"], file["drop"]) == ({"3": "mine"}, [[3, 4]], [0])
    report.go("Tree")
    report.choose("Themes to leave", "2")
    report.get_by_role("button", name="Merge down to 2 themes").click()
    edited, _ = applied(report, short_page, command)
    assert len(edited.themes) == 2
    assert "mine" in [theme.name for theme in edited.themes]


def test_the_next_report_is_asked_for_as_this_one_was(report, long_page):
    report.open(long_page).visit("theme&t=0")
    report.get_by_role("button", name="Drop it").click()
    report.go("Edits")
    expect(report.locator("code").last).to_have_text("sparsewords report edited.safetensors --cluster author")


def test_a_phrase_is_counted_if_the_page_has_every_text(report, july, short_page):
    report.open(short_page).visit("usage&w=know+about+the+parcel&by=channel")
    expected = sum("know about the parcel" in text for text in july.table()["message"])
    assert sum(int(row["uses"]) for row in report.rows_of(report.figure("How often"))) == expected > 0


def test_the_search_that_the_page_offers_keeps_the_chosen_period(report, long_page, command):
    report.open(long_page).visit("usage&w=energy&g=3")
    words = shlex.split(report.locator("#quotes code").inner_text())
    found = command(*words[1:3], long_page.with_name("study"), *words[4:], "--json").json()
    assert {passage["metadata"]["year"] for passage in found} == {1906, 1907}


@pytest.mark.parametrize(
    "state", ["theme&t=99", "theme&t=0&by=no&g=99&first=x&step=3&adjust=no", "tree&leave=-1", "no"]
)
def test_an_address_that_fits_nothing_still_gives_a_view(state, report, short_page):
    report.open(short_page).visit(state)
    assert not re.search("undefined|NaN|null", report.locator("main").inner_text())


def test_right_to_left_groups_keep_their_order_in_a_sentence(report):
    names = {"Whig": "دبي", "Tory": "جدة"}
    rows = [{"party": names[row["party"]], "text": row["text"]} for row in speeches(40)]
    report.show(sw.find_themes(rows, themes=8)).go("Differences")
    expect(report.locator(".grid .card").first).to_contain_text("\u2068دبي\u2069 than for \u2068جدة\u2069")
