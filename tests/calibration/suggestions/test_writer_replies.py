import pytest

from calibration.suggestions.writer_replies import read_proposal
from judging.errors import InputError
from judging.kinds import SPECS

OLD = "Be fair."


@pytest.mark.parametrize(
    ("reply", "prompt"),
    [
        ("Sure.\n```text\nBe strict.\n```\nDone.", "Be strict."),
        ("```\r\nBe strict.\r\n```\r\n", "Be strict."),
        ("~~~\nBe strict.\n~~~", "Be strict."),
        ("```\nBe strict.```", "Be strict."),
        ("<think>\n```\nA much longer first thought.\n```\n</think>\n```\nBe strict.\n```", "Be strict."),
        ("Before:\n```\nBe  fair.\n```\nAfter:\n```\nNo.\n```", "No."),
        ("```\nBe very strict.\n```\nIt may then say:\n```\nfail\n```", "Be very strict."),
        ("````\nCode\n```\nx\n```\nfails.\n````", "Code\n```\nx\n```\nfails."),
        ("```\nCode\n```python\nx\n```\nfails.\n```", "Code\n```python\nx\n```\nfails."),
        ("```\nLike:\n```\nx\n```\nfails.\n```", "Like:\n```\nx\n```\nfails."),
        ("```\nDecide:\n```", "Decide:"),
        ('```\nFail {"a": 1} and {x}.\n```', 'Fail {"a": 1} and {x}.'),
    ],
)
def test_the_instructions_are_found(reply, prompt):
    assert read_proposal(reply, SPECS["single"], [OLD]) == prompt


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("Be strict.", "closed code fence"),
        ("```\nBe str", "closed code fence"),
        ("```\nAn example.\n```\nNow:\n```\nBe str", "closed code fence"),
        ("```\n\n```", "closed code fence"),
        ("<think>\n```\nBe strict.\n```", "closed code fence"),
        ("```\nBe\nfair.\n```", "tried already"),
        ("```\nJudge {response}.\n```", "unknown placeholder {response}"),
        ("```\n{answer_a} or {answer_b}?\n```", "does not have"),
    ],
)
def test_what_cannot_be_tried_is_explained(reply, problem):
    with pytest.raises(InputError, match=problem):
        read_proposal(reply, SPECS["single"], [OLD])
