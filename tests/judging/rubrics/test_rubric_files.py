import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judging.batches.definitions import Definition
from judging.errors import InputError
from judging.kinds.scales import Scale
from judging.rubrics.contents import make_contents
from judging.rubrics.library import list_starters
from judging.rubrics.rubric_files import read_rubric, send_rubric, write_rubric

HEAD = 'name = "r"\n[[criteria]]\nname = "a"\n[[criteria]]\nname = "b"\n'
TEXT = st.text(st.sampled_from('"\\\n\r\t \x1b\x7f\u2028\U000e0001a中#='), max_size=12)


def read(text):
    return read_rubric(io.BytesIO(text.encode() if isinstance(text, str) else text))


def test_a_file_written_by_hand_is_read():
    text = f'\ufeff# ours\n{HEAD}scale = "0 to 10"\n[criteria.levels]\n10 = "Best"\n2 = "Poor"'.replace("\n", "\r\n")
    assert read(text).criteria == (Definition("a"), Definition("b", scale=Scale(0, 10, ((2, "Poor"), (10, "Best")))))


@settings(max_examples=60)
@given(TEXT, TEXT, TEXT)
def test_any_text_comes_back_exactly_and_cannot_steer_a_terminal(question, guidelines, words):
    rubric = make_contents('"r"', words, [Definition("a\\", question, guidelines, Scale(1, 3, ((2, words),)))])
    file = write_rubric(rubric)
    assert read(file) == rubric
    assert write_rubric(read(file)) == file
    assert file.decode().replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + 'qestion = "?"', "Criterion 2, “b”: The key “qestion” is unknown"),
        ('title = "r"', "The key “title” is unknown"),
        (HEAD + "scale = 5", "Criterion 2, “b”: scale: This must be text"),
        (HEAD + 'scale = "5-1"', "Criterion 2, “b”: scale: A scale is two whole numbers"),
        (HEAD + "scale = 1-5", "not valid TOML.*line 6"),
        (HEAD + 'scale = "1-5"\nlevels.6 = "x"', "“b”: levels: “6” is not a level"),
        (HEAD + 'scale = "1-5"\nlevels = ["x"]', "“b”: levels: Give the words by level"),
        (HEAD + 'levels.1 = "x"', "“b”: levels: Words for levels need a scale"),
        (HEAD + '[[criteria]]\nname = " a "', "Criterion 3, “ a ”: An earlier criterion has the same name"),
        (HEAD + "[[criteria]]", "Criterion 3: name: A name needs"),
        ('name = "r"\n[criteria]\nname = "a"', r"\[\[criteria\]\]"),
        ('name = "r"', "1 to 20 criteria"),
        ("", "name: A name needs"),
        (HEAD.encode("utf-16"), "UTF-8"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=range(15),
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_starters_are_complete_and_alike_in_both_languages():
    english, chinese = list_starters()
    assert [rubric.name for rubric in english] == ["grounded-answers", "support-replies", "summaries", "agent-tasks"]
    for pair in zip(english, chinese, strict=True):
        assert len({tuple(str(criterion.scale) for criterion in rubric.criteria) for rubric in pair}) == 1
        for criterion in pair[0].criteria + pair[1].criteria:
            assert criterion.question and criterion.guidelines
            assert len(criterion.levels) == (5 if criterion.scale else 0)


def test_a_name_cannot_break_out_of_the_header():
    response = send_rubric(make_contents('../a"; b', "", [Definition()]))
    assert response["Content-Disposition"] == 'attachment; filename="a-b.toml"'
