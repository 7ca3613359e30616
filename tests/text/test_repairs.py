import textwrap

import numpy as np
import pytest
from helpers import recorded_warnings, topic_lines
from hypothesis import given
from hypothesis import strategies as st

import sparsewords as sw
from sparsewords.io.repairs import repair

PARAGRAPHS = [
    "The miller rose early, and opened the sluice before the sun was over the hill. By noon he had filled nine "
    "sacks, and the water in the pond had fallen by a hand. Nobody came to buy, so he sat down by the wheel.",
    "In winter the stream froze over, and the wheel stood still for weeks on end. The miller mended his sacks, "
    "dressed his stones, and counted what the bakers owed him. It was never as much as he had hoped it would be.",
]


@pytest.mark.parametrize(
    ("text", "mended", "fault"),
    [
        ('tea &amp; <a href="x.html">cake</a><br />now', "tea & cake  now", "html"),
        ("&lt;p&gt;didn&amp;#39;t", " didn't", "html"),
        (r"It was warm.\nwe sat\nin the caf\u00e9", "It was warm. we sat in the café", "escapes"),
        ("short-\nand long-term, pre-\nor post-war", "short-and\nlong-term, pre-or\npost-war", "hyphens"),
        (r"Done.\nSee C:\temp\new", r"Done. See C:\temp\new", "escapes"),
        ("*** END OF THE PROJECT GUTENBERG EBOOK X ***\nmy notes", "\nmy notes", "gutenberg"),
        ("the cafÃ© isnâ€™t open", "the café isn’t open", "mojibake"),
        ("Мельник продал муку".encode().decode("cp1251"), "Мельник продал муку", "mojibake"),
        (
            "the har-\nvest, a self-\nmade and self-made mil-\nler",
            "the harvest,\na self-made\nand self-made miller\n",
            "hyphens",
        ),
    ],
)
def test_faults_are_mended(text, mended, fault):
    assert repair(text) == (mended, {fault: 0})


@pytest.mark.parametrize(
    "text",
    [
        r"open C:\new\table or write $\nu$ and '\n'",
        "if a<b and c>d, AT&T; R&D &nothing; <unk> </s>",
        "„Viel Spaß“, sagte er. «À l'été», dit-elle. SÃO PAULO",
        "if x<a and=b then all of these words go y>z",
        "I read it on PROJECT GUTENBERG *** twice",
        "\n".join(topic_lines(200)),
        "\n".join(sentence + "." for text in PARAGRAPHS * 3 for sentence in text.split(". ")),
        "\n".join(line.capitalize() for line in textwrap.wrap(PARAGRAPHS[0], 40)),
    ],
)
def test_sound_text_is_left_alone(text):
    assert repair(text) == (text, {})


@pytest.mark.parametrize("width", [45, 72, 100])
def test_wrapped_text_trains_as_its_paragraphs(write, width):
    options = {"method": "ppmi", "min_count": 1, "threads": 1}
    wrapped = "\n\n".join(textwrap.fill(text, width) for text in PARAGRAPHS * 3)
    with recorded_warnings():
        expected = sw.train(PARAGRAPHS * 3, **options)
        found = sw.train(write("a.txt", wrapped), **options)
        cut = sw.train(write("a.txt", wrapped), verbatim=True, **options)
    assert (found.matrix != expected.matrix).sum() == 0 < (cut.matrix != expected.matrix).sum()


def test_each_of_several_books_loses_its_licence_and_keeps_its_lines():
    book = (
        "The Project Gutenberg eBook of Mills\nfree to all\n*** START OF THIS PROJECT GUTENBERG EBOOK\nMILLS ***\n"
        "{}\n*** END OF THIS PROJECT GUTENBERG EBOOK MILLS ***\nDonate, and hear about new eBooks.\n"
    )
    mended, _ = repair(book.format("rain") + "between\n" + book.format("wind") + "after\n")
    lines = {number: line for number, line in enumerate(mended.split("\n"), 1) if line}
    assert lines == {5: "rain", 8: "between", 13: "wind", 16: "after"}


@given(
    st.lists(st.sampled_from(["har-\n", "vest ", "\n", "<br>", "&#10;", r".\n", r"\u000a", "Ã©", PARAGRAPHS[0][:50]]))
)
def test_no_repair_moves_a_later_line(parts):
    text = "".join(parts)
    assert repair(text)[0].count("\n") == text.count("\n")


def test_one_warning_serves_a_folder(write, tmp_path):
    for number in range(3):
        write(f"in/{number}.txt", "rain\ntea &amp; cake")
    with recorded_warnings() as messages:
        assert sw.count_words(tmp_path / "in") == {"rain": 3, "tea": 3, "cake": 3}
    assert len(messages) == 1
    assert "0.txt, line 2: took out HTML tags and read HTML entities, from here on and in 2 other files" in messages[0]


def test_the_whitespace_tokenizer_changes_nothing():
    assert sw.count_words(["<p> &amp; cafÃ©"], tokenizer="whitespace") == {"<p>": 1, "&amp;": 1, "cafÃ©": 1}


@pytest.mark.parametrize(
    "text",
    [
        r"We fix $\theta$ and $\rho$ for each pair $(\mu,\nu)$.",
        r"the pair (\nu,\nabla) and \tau",
        r"Saved to C:\temp\new\report.txt.",
        "so a<b>c, and List<u> or x<i>y",
        "".join(f"{n} the parcel came late, and nobody at the depot could tell me why it had\n" for n in range(20)),
    ],
)
def test_what_only_looks_like_a_fault_stays(text):
    assert repair(text) == (text, {})


def test_a_formula_keeps_its_commands_beside_a_written_out_break():
    assert repair(r"Fix $\theta$ and $\nu$.\nThen \rho")[0] == r"Fix $\theta$ and $\nu$. Then \rho"


def test_tags_inside_a_word_do_not_part_it_but_neighbouring_elements_stay_apart():
    assert repair("un<u>usual</u>ly <span>one</span><span>two</span>")[0] == "unusually one two"


@pytest.mark.parametrize("verbatim", [False, True])
def test_a_new_text_is_read_as_the_models_own_were(verbatim, tmp_path):
    texts = [line.replace("aa1 ", "<b>a</b>&#97;1 ") for line in topic_lines(400)]
    with recorded_warnings():
        sw.find_themes(texts, themes=8, verbatim=verbatim).save(tmp_path / "study")
    study = sw.load_study(tmp_path / "study")
    shares = [values for name, values in study.table().items() if name.startswith("theme_")]
    np.testing.assert_allclose(study.transform(texts).toarray().T, shares, atol=1e-5)
    assert (study.vectors.embed(["&#97;a1"]).nnz == 0) == verbatim
