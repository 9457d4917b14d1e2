import pytest

from evalsite.accounts.tokens import revoke_token
from tests.support.api import Api
from tests.support.batches import make_pairs

pytestmark = pytest.mark.django_db


def test_a_token_acts_with_its_owners_current_role_until_it_is_revoked(viewer):
    api = Api(viewer)
    assert api.get("/me") == {"username": "viewer", "role": "viewer"}
    assert "“viewer”" in api.post("/judges", 403, name="sim", provider="simulated")["detail"]
    viewer.role = "admin"
    viewer.save()
    assert api.post("/judges", name="sim", provider="simulated")["version"] == 1
    revoke_token(viewer, "test")
    assert "Bearer" in api.get("/me", 401)["detail"]


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer ", "Bearer wrong", "Basic YTpi", "Bearer \xe9\x00"])
def test_a_session_is_no_token(admin_client, header):
    batch = make_pairs()
    response = admin_client.delete(f"/api/batches/{batch.pk}", headers={"Authorization": header})
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_the_description_is_for_a_session_or_a_token(api, admin_client):
    described = api.get("/openapi.json")
    assert admin_client.get("/api/openapi.json").json() == described
    gate = described["paths"]["/api/batches/{batch_id}/gate"]["get"]
    assert (gate["operationId"], list(gate["responses"]), gate["security"]) == ("gate", ["200", "4XX"], [{"Token": []}])
