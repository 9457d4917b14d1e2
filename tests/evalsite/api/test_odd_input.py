"""Each field of each route in turn gets odd values, while the others are sound. The only judge is simulated."""

import json
import random
from urllib.parse import quote

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from judging.judges.versions import save_judge
from tests.support.api import jsonl_file
from tests.support.batches import make_pairs
from tests.support.exports import record_outcomes
from tests.support.results import record

ODD = ["", " ", "\0", "a\r\nb", "\ud800", "%s{0}", "x" * 3000, "="]
ODD += [0, -1, 2**63, 10**30, 1e308, float("nan"), None, True, [], ["\0"], {"\0": [None]}]
BODIES = {
    "create_batch": {"name": "other", "items": [{"prompt": "Q", "answer": "A"}]},
    "add_criterion": {"name": "tone"},
    "save_rubric": {"name": "other", "criteria": [{"name": "tone", "scale": "1-5"}]},
    "change_rubric": {"name": "other", "criteria": [{"name": "tone"}]},
    "save_criteria": {"name": "other"},
    "apply_rubric": {"rubric": "house", "judge": "sim"},
    "forecast_rubric": {"rubric": "house", "judge": "sim"},
    "save_judge": {"name": "sim"},
    "start_run": {"judge": "sim"},
    "forecast": {"judge": "sim"},
    "start_suggestion": {"judge": "sim", "writer": "sim", "name": "other"},
    "set_goal": {"min_rate": 0.5},
    "change_judge": {"name": "other"},
    "change_criterion": {"name": "other"},
    "save_series": {"name": "live", "every": "day"},
    "change_series": {},
    "send_rows": {"series": "traffic", "items": [{"prompt": "Q", "answer": "A"}]},
    "draw": {"count": 1},
    "draw_prompts": {"count": 1},
    "set_drop_goal": {"max_drop": 0.05},
    "start_trial": {"name": "draft", "prompt": "Be fair."},
    "ask_second_opinion": {"id": "1"},
    "draw_for_proof": {"count": 1},
    "borrow": {"lender_id": 1},
}
FILES = {
    "upload": ("files", [{"prompt": "Q", "answer": "A"}]),
    "import_rubric": ("file", [{"name": "other"}]),
    "record_verdicts": ("file", [{"id": 1, "order": "ab", "verdict": "tie"}]),
    "import_labels": ("file", [{"id": 1, "label": "a"}]),
}


def spell(value):
    return str(value).encode(errors="surrogatepass")


def check(response, case):
    body = response.getvalue()
    assert response.status_code < 500, case
    if response.status_code >= 400:
        assert isinstance(json.loads(body)["detail"], str), case
    return response.status_code


def list_fields(operation, described):
    [content] = operation["requestBody"]["content"].values()
    name = content["schema"].get("$ref", "").rpartition("/")[2]
    return described["components"]["schemas"].get(name, content["schema"])["properties"]


def list_requests(path, operation, described, sound, chance):
    """Yield addresses, each with the client's options."""
    name = operation["operationId"]
    places = {each["name"]: each["in"] for each in operation["parameters"]}
    fields = list_fields(operation, described) if "requestBody" in operation else {}
    for field in [*places, *fields]:
        for value in chance.sample(ODD, 8):
            given = {key: quote(spell(each), safe="") for key, each in (sound | {field: value}).items()}
            query = "&".join(f"{key}={given[key]}" for key in places if places[key] == "query" and key in given)
            url = f"{path.format(**{key: each or '-' for key, each in given.items()})}?{query}"
            odd = {field: value} if field in fields else {}
            if name in FILES:
                form = {FILES[name][0]: jsonl_file("f.jsonl", FILES[name][1]), "judge": "new"}
                text = {key: spell(each) for key, each in odd.items()}
                odd_file = {key: SimpleUploadedFile("f", each) for key, each in text.items() if key.startswith("file")}
                yield url, {"data": form | text | odd_file}
            elif fields:
                yield url, {"data": json.dumps(BODIES[name] | odd), "content_type": "application/json"}
            else:
                yield url, {}


@pytest.mark.django_db
@pytest.mark.slow
def test_no_route_answers_500(api):
    criterion = record_outcomes(make_pairs(count=4), {1: "a", 2: "conflict"})
    judge, run = save_judge("sim", provider="simulated"), criterion.runs.get()
    record(criterion.batch, judge="rival")
    sound = {"batch_id": criterion.batch_id, "run_id": run.pk, "judge_id": judge.pk, "min_rate": 0.5}
    sound |= {"baseline_id": make_pairs("older", 4).pk, "max_drop": 0.05, "baseline_judge": run.judge.name}
    sound["rubric_id"] = api.post("/rubrics", name="house", criteria=[{"name": "wit"}])["id"]
    sound["suggestion_id"] = 1
    sound["series_id"] = api.post("/series", name="releases")["id"]
    described, chance, statuses = api.get("/openapi.json"), random.Random(0), []
    for path, operations in described["paths"].items():
        for method, operation in operations.items() if path != "/api/pick" else []:
            for url, options in list_requests(path, operation, described, sound, chance):
                with transaction.atomic():
                    response = getattr(api.client, method)(url, **options)
                    statuses.append(check(response, (method, url[:200], str(options)[:200])))
                    transaction.set_rollback(True)
    assert len(statuses) > 700
    assert {200, 201, 400, 404, 422} <= set(statuses) and not {401, 403} & set(statuses)


@pytest.mark.django_db(transaction=True)
def test_picking_never_answers_500(api):
    save_judge("sim", provider="simulated")
    sound = {"judge": "sim", "prompt": "Q", "candidates": ["A", "B"]}
    assert api.post("/pick", **sound)["ranking"] in ([0, 1], [1, 0])
    chance, statuses = random.Random(0), set()
    for field in api.get("/openapi.json")["components"]["schemas"]["PickIn"]["properties"]:
        for value in chance.sample(ODD, 6):
            body = sound | {field: [value, value] if field in ("candidates", "models") else value}
            statuses.add(check(api.client.post("/api/pick", json.dumps(body), "application/json"), body))
    assert {200, 422} <= statuses


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("path", "body", "content_type", "status"),
    [
        ("judges", b"{", "application/json", 400),
        ("judges", b"\xff\x00", "application/json", 400),
        ("judges", b"[" * 100_000, "application/json", 400),
        ("judges", b"[1]", "application/json", 422),
        ("judges", b" " * 3_000_000, "application/json", 413),
        ("uploads", b"no parts", "multipart/form-data", 400),
    ],
    ids=range(6),
)
def test_an_unreadable_body_gets_a_sentence(api, path, body, content_type, status):
    response = api.client.generic("POST", f"/api/{path}", body, content_type)
    assert (response.status_code, type(response.json()["detail"])) == (status, str)
