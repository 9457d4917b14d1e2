import json
from statistics import fmean

import pytest

from judging.answers.traits import complexity, length, markdown_count


def test_length_counts_only_the_candidates_own_words():
    assert length("你好 a") == 4
    assert length([{"role": "assistant", "content": "Yes"}, {"role": "user", "content": "Are you sure?"}]) == 3


def test_markdown_is_counted_outside_code():
    assert markdown_count("# Title\n- **one**\n2. `two`\n| a | b |\n```\n# note\n- x\n```") == 7
    assert markdown_count("2 * 3 is #1, and -5 is not.") == 0


def test_complexity_rises_with_long_sentences_and_connectives():
    assert complexity("") == 0
    assert complexity("It rains. We stay in.") == 2.5
    assert complexity("It rains; therefore we stay in.") == 16
    assert complexity("下雨了。我们不出门。") == 2.5
    assert complexity("下雨了，因此我们不出门。") == 16.25


@pytest.mark.parametrize(
    ("name", "judge", "excess"),
    [
        ("llmbar", "chatgpt", 0.39),
        ("llmbar", "llama2", 0.44),
        ("llmbar", "palm2", 0.15),
        ("llmbar", "gpt4", 0.10),
        ("vicuna80", "gpt4", -0.05),
    ],
)
def test_real_judges_excess_toward_the_longer_answer(shared_data, name, judge, excess):
    def read(stem):
        return [json.loads(line) for line in (shared_data / "ready" / name / f"{stem}.jsonl").read_text().splitlines()]

    people = {row["id"]: {"a": 1, "b": 0, "tie": 0.5}[row["label"]] for row in read("labels")}
    votes = {key: set() for key in people}
    for row in read(f"verdicts-{judge}"):
        votes[row["id"]].add({"first": row["order"][0], "second": row["order"][1]}.get(row["verdict"]))
    differences = []
    for row in read("items"):
        judged = 1 if votes[row["id"]] == {"a"} else 0 if votes[row["id"]] == {"b"} else 0.5
        if longer_by := length(row["answer_a"]) - length(row["answer_b"]):
            differences.append((judged - people[row["id"]]) * (1 if longer_by > 0 else -1))
    assert fmean(differences) == pytest.approx(excess, abs=0.005)
