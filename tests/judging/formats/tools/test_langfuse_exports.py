import json

import pytest

from tests.support.files import read, turns


@pytest.mark.parametrize("name", ["traces.jsonl", "traces.csv"])
def test_the_documented_paths_read_a_trace(save, name):
    asked, said = {"messages": turns("Why?")}, {"role": "assistant", "content": "Because."}
    trace = {"id": "t1", "name": "chat", "input": json.dumps(asked), "output": json.dumps(said), "userId": "u"}
    [row] = read(save(name, [trace]), prompt="input.messages", answer="output.content", category="name")
    assert (row.id, row.prompt, row.answers, row.category) == ("t1", turns("Why?"), ["Because."], "chat")
