import pytest

from agents.chat.providers import NoModel, choose_model
from agents.models import Agent
from tools.builtins.search_settings import choose_search
from tools.models import Secret

LOCAL = {"kind": "openai-compatible", "base_url": "http://127.0.0.1:1/v1"}


def test_without_a_provider_the_tab_and_the_api_say_how_to_add_one(team):
    agent = team.add_agent()
    assert "Add a provider" in team.owner.pages.get(f"/agents/{agent.id}/chat").text
    refusal = agent.api.post("/agent/messages", json={"message": "Hi"})
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (409, "no_model")


def test_only_admins_set_providers_and_each_workspace_has_its_own(team):
    assert team.member.api.put("/providers/local", json=LOCAL).status_code == 403
    assert [team.admin.api.put("/providers/local", json=LOCAL).status_code for _ in range(2)] == [201, 200]
    assert team.viewer.api.ok("GET", "/providers")["items"] == [
        LOCAL | {"name": "local", "secret": "", "models": []}
    ]
    assert team.outsider.api.delete("/providers/local").status_code == 404
    assert team.admin.api.delete("/providers/local").status_code == 204


@pytest.mark.parametrize(
    ("kind", "pasted", "kept"),
    [
        ("openai", " https://llm.example.com/v1/chat/completions\n", "https://llm.example.com/v1"),
        ("anthropic", "https://llm.example.com/v1/", "https://llm.example.com"),
        ("anthropic", "", "https://api.anthropic.com"),
        ("openai", "https://me:pass@llm.example.com", None),
        ("openai-compatible", "localhost:11434", None),
    ],
)
def test_pasted_address_is_tidied_or_refused(team, kind, pasted, kept):
    reply = team.owner.api.put(
        "/providers/main", json={"kind": kind, "base_url": pasted, "secret": "KEY"}
    ).json()
    assert reply.get("base_url") == kept
    assert kept or "base_url" in reply["error"]["fields"]


def test_model_finds_its_provider_and_is_never_guessed_between_two(team):
    team.owner.api.ok("PUT", "/providers/local", LOCAL | {"models": ["small", "maker/large"]})
    team.owner.api.ok("PUT", "/providers/maker", {"kind": "anthropic", "secret": "KEY"})

    def chosen(model):
        provider, name = choose_model(Agent(workspace=team.workspace, model=model))
        return provider.name, name

    assert chosen("") == ("local", "small")
    assert chosen("maker/large") == ("local", "maker/large")
    assert chosen("claude-next") == ("maker", "claude-next")
    assert chosen("local/claude-next") == ("local", "claude-next")
    with pytest.raises(NoModel, match="local/other or maker/other"):
        chosen("other")


def test_pasted_key_becomes_a_secret_and_replaces_no_other(team):
    form = {"name": "open.ai", "kind": "openai", "key": " sk-pasted-key\n"}
    assert team.owner.pages.post("/settings/providers/new", form).status_code == 302
    clash = team.owner.pages.post(
        "/settings/providers/new", form | {"name": "open-ai", "key": "sk-second-key"}
    )
    assert "OPEN_AI_API_KEY is already set" in clash.text
    assert "sk-second-key" not in clash.text
    assert "is taken" in team.owner.pages.post("/settings/providers/new", form).text
    assert [(each.name, each.value) for each in Secret.objects.filter(workspace=team.workspace)] == [
        ("OPEN_AI_API_KEY", "sk-pasted-key")
    ]
    assert len(team.owner.api.ok("GET", "/providers")["items"]) == 1


def test_providers_and_web_search_are_listed_as_users_of_their_secrets(team):
    choose_search("brave", key="brave-key-value", by=team.owner.membership)
    team.set_secret("MODEL_KEY", "model-key-value")
    team.admin.api.ok("PUT", "/providers/local", LOCAL | {"secret": "MODEL_KEY"})
    assert {item["name"]: item["used_by"] for item in team.viewer.api.ok("GET", "/secrets")["items"]} == {
        "BRAVE_API_KEY": ["web_search"],
        "MODEL_KEY": ["local (model provider)"],
    }
    page = team.owner.pages.get("/settings/secrets").text
    assert 'href="/tools/t/web_search">web_search<' in page
    assert "until it is set again: local (model provider)." in page


def test_a_provider_goes_on_working_when_what_its_admin_held_is_transferred(team, model):
    team.set_secret("MODEL_KEY", "model-key-value")
    [provider] = team.owner.api.ok("GET", "/providers")["items"]
    team.admin.api.ok("PUT", f"/providers/{provider['name']}", provider | {"secret": "MODEL_KEY"})
    admin = f"/members/{team.admin.membership.pk}"
    held = {item["kind"]: item["names"] for item in team.owner.api.ok("GET", f"{admin}/holdings")["items"]}
    assert held["model providers that they set up"] == [provider["name"]]
    team.owner.api.ok("DELETE", f"{admin}?transfer_to={team.member.membership.pk}")
    model.will("Hello.")
    assert team.add_agent().api.ok("POST", "/agent/messages", {"message": "Hi"})["error"] is None
