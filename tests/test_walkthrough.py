import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evalsite.accounts.tokens import create_token
from tests.support.exports import parse
from tests.support.installations import environment
from tests.support.needs import need

PAGE = Path(__file__).parents[1] / "docs" / "walkthrough.md"


@pytest.mark.slow
def test_the_pages_commands_lead_from_two_files_to_a_passed_gate(site, admin, judge_server, migrated_home, tmp_path):
    need(shutil.which("curl"), "curl on PATH")
    script = "".join(re.findall(r"^```sh\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE))
    variables = environment(
        migrated_home,
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        SITE=site.url.rstrip("/"),
        EVALSITE_TOKEN=create_token(admin, "walk"),
        JUDGE_URL=judge_server.url,
        JUDGE_MODEL="test-model",
    )
    shell = subprocess.run(
        ["sh", "-euc", script], cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=300
    )
    assert (shell.returncode, shell.stderr) == (0, ""), shell.stdout

    _judge, calls, alone, refusal, code, added, corrected, decision = shell.stdout.splitlines()
    assert (calls, len(judge_server.requests), code, added) == ("600", 600, "exit code 3", "100")
    assert alone.startswith("The judge alone says that new wins 0%") and refusal.startswith("Not enough evidence")
    low, high = map(float, re.match(r"new wins \S+ \((\S+) to (\S+)\) by people", corrected).groups())
    assert 50 < low < 70 < high
    assert decision.startswith("Pass") and "simulated" in decision
    assert "Corrected rate" in (tmp_path / "report.html").read_text()
    assert sum(row["weight"] for row in parse((tmp_path / "results.jsonl").read_bytes())) == pytest.approx(300)
