import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from evalsite.accounts.tokens import create_token
from tests.support.api import Api, jsonl_file
from tests.support.exports import parse
from tests.support.workers import run_here

PAGE = (Path(__file__).parents[1] / "docs" / "client.md").read_text()
SCRIPTS = ["evaluate.py", "gate.py", "compare.py", "log.py"]
# Version 2 gets every second sum wrong.
APP = """
import os

def answer(prompt):
    n = int(prompt.split()[0])
    return str(n + 17 + (os.environ["APP"] == "2" and n % 2))
"""


@pytest.mark.slow
def test_the_guides_scripts_lead_from_questions_to_a_decision(site, admin, judge_server, tmp_path, capsys, monkeypatch):
    for name, code in zip(SCRIPTS, re.findall(r"^```python\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE), strict=True):
        (tmp_path / name).write_text(code)
    (tmp_path / "my_app.py").write_text(APP)
    questions = [json.dumps({"id": f"q{n}", "prompt": f"{n} + 17"}) for n in range(60)]
    (tmp_path / "questions.jsonl").write_text("\n".join(questions))
    judge_server.add_judge("grader")
    monkeypatch.setenv("EVALSITE_URL", site.url)
    monkeypatch.setenv("EVALSITE_TOKEN", create_token(admin, "scripts"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    def run(command, **variables):
        done = subprocess.run(
            ["sh", "-ec", command],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=300,
        )
        return done.returncode, done.stdout + done.stderr

    for version, app, calls in [("v1", "1", 60), ("same", "1", 60), ("v2", "2", 90), ("v2", "1", 90)]:
        code, said = run(f"python evaluate.py {version}", APP=app)
        assert (code, len(judge_server.requests)) == (0, calls) and "judge" in said, said
    assert run("python gate.py same v1")[0] == 0
    assert run("python gate.py v2 v0") == (2, "The gate decided nothing. The server has no batch called “v0”.\n")

    # The workflow's last step, with stand-ins for git and for GitHub's command.
    step = textwrap.dedent(PAGE.rpartition("run: |\n")[2].partition("```")[0])
    stand_ins = 'git() { [ "$3" = HEAD ] && echo v2 || echo v1; }; gh() { cp "$5" comment.md; }\n'
    code, said = run(stand_ins + step, GITHUB_STEP_SUMMARY="step.md", NUMBER="1")
    assert code == 3 and said.startswith("::error::Undecided"), said
    assert "waiting in the review queue" in (tmp_path / "comment.md").read_text() == (tmp_path / "step.md").read_text()

    api = Api(admin)
    ids = {batch["name"]: batch["id"] for batch in api.get("/batches")["items"]}
    path = f"/batches/{ids['v2']}"
    drawn = parse(api.post(f"{path}/compare/draw?baseline_id={ids['v1']}", count=30))
    labels = [row | {"label": "pass" if row["batch"] == "v1" else "fail"} for row in drawn]
    api.send(f"{path}/labels", file=jsonl_file("labels.jsonl", labels), simulated=True)
    code, summary = run("python gate.py v2 v1")
    assert code == 1, summary
    assert "'q59'" in run("python compare.py")[1]

    capsys.readouterr()
    assert run_here("gate", "v2", "--baseline=v1", "--max-drop=0.05", "--markdown", "--url", site.url) == 1
    assert capsys.readouterr().out.strip() == summary.strip()
    assert run("python log.py") == (0, "1\n")
