"""All that a site tells of its stored data, asked through the routes that every release keeps."""

import json

from django.test import Client

from calibration.models import Suggestion
from judging.models import Criterion, Rubric
from reviews.models import Comparison

_PAGES = ["", "items/", "runs/", "exports/", "settings/"]


def read_site(token, password):
    """The answers by address. Estimates are left out: a later release may correct how they are computed."""
    client = Client(headers={"Authorization": f"Bearer {token}", "Host": "localhost"})
    assert client.login(username="admin", password=password)

    def get(address):
        response = client.get(address)
        assert response.status_code == 200, address
        return response

    answers = {}
    for criterion in Criterion.objects.order_by("pk"):
        batch, chosen = criterion.batch, f"?criterion={criterion.name}"
        for page in _PAGES:
            get(f"/batches/{batch.pk}/{page}?criterion={criterion.pk}")
        runs = answers[f"{batch.name} runs{chosen}"] = get(f"/api/batches/{batch.pk}/runs{chosen}").json()["items"]
        for run in runs:
            run["progress"] = {key: run["progress"][key] for key in ("total", "concluded", "failed", "spent")}
        report = get(f"/api/batches/{batch.pk}/report{chosen}").json()
        answers[f"{batch.name} report{chosen}"] = {
            **{key: report[key] for key in ("items", "failed", "conflicts", "labels", "subject")},
            "has": {key: True for key in ("corrected_rate", "borrowed") if report[key]},
        }
        for content in ["results", *["calls"] * criterion.runs.exists(), *["labels"] * (batch.kind != "choice")]:
            lines = get(f"/api/batches/{batch.pk}/export{chosen}&content={content}").getvalue().splitlines()
            answers[f"{batch.name} {content}{chosen}"] = list(map(json.loads, lines))
    for address in ("/api/batches", "/api/judges"):
        answers[address] = get(address).json()["items"]
    answers["acknowledged"] = [alert["kind"] for alert in get("/api/alerts?state=acknowledged").json()["items"]]
    return answers | read_daily_work(lambda address: get(f"/api{address}").json())


def read_daily_work(get):
    def keep(found, names):
        return {name: found[name] for name in names.split()}

    answers = {"series": [keep(each, "id name every") for each in get("/series")["items"]]}
    answers["rubrics"] = [get(f"/rubrics/{each.pk}") for each in Rubric.objects.order_by("pk")]
    for each in Suggestion.objects.all():
        found = get(f"/suggestions/{each.pk}")
        rounds = [keep(one, "prompt reply mended broken") for one in found["rounds"]]
        answers[f"suggestion {each.pk}"] = keep(found, "judge writer name state calls_made") | {"rounds": rounds}
    for each in Comparison.objects.all():
        path = f"/batches/{each.criterion.batch_id}"
        if each.run:
            old = each.baseline_run.judge.name
            found = get(f"{path}/proof?judge={each.run.judge.name}&baseline_judge={old}")
            answers[f"proof {each.pk}"] = keep(found, "matched changed labels mended seen held_out")
            answers[f"workbench {each.pk}"] = keep(get(f"{path}/workbench?judge={old}"), "disagreements doubted")
        else:
            found = get(f"{path}/compare?baseline_id={each.baseline.batch_id}")
            answers[f"comparison {each.pk}"] = keep(found, "matched changed labels")
    return answers
