import os
import shutil
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from hive.workspaces.models import User
from tests.support import eventually, free_port, missing_program
from tests.support.models import Say, ScriptedModel

SYMBOL = {"type": "object", "properties": {"symbol": {"type": "string"}}, "required": ["symbol"]}


@pytest.fixture
def model():
    with ScriptedModel() as running:
        yield running


@pytest.fixture
def stock_tool(team, upstream):
    upstream.reply({"symbol": "AAPL", "price": 187.42})
    config = {"method": "GET", "url": f"{upstream.url}/v1/quote/{{{{symbol}}}}"}
    description = "Get the latest price of a stock by its ticker symbol."
    team.add_tool(
        name="get_stock_price", description=description, input_schema=SYMBOL, kind="http", config=config
    )
    return "get_stock_price"


def add_provider_from_the_chat(page, agent, address):
    page.goto(f"/agents/{agent.id}/chat")
    page.get_by_role("link", name="Add a provider").click()
    page.get_by_role("link", name="llama.cpp").click()
    page.get_by_label("Address").fill(address)
    page.get_by_role("button", name="Save").click()


def say(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")


def test_reply_streams_and_goes_on_after_an_approval_in_place(page, team, model, stock_tool):
    pause, answer = (
        threading.Event(),
        "It is **187.42**. ![x](https://example.com/x.png)\n\n| a |\n|--:|\n| 1 |",
    )
    model.will(Say("Looking it up.", [(stock_tool, {"symbol": "AAPL"})], pause=pause), answer)
    add_provider_from_the_chat(
        page, team.add_agent([stock_tool], model="m", require_approval=True), f"{model.url}/v1"
    )
    say(page, "Price of <b>AAPL</b>?")
    turn = page.get_by_role("article")
    expect(turn).to_contain_text("Looking it up.")
    pause.set()
    expect(turn).to_contain_text('"symbol": "AAPL"')
    turn.get_by_role("button", name="Approve").click()
    expect(turn.locator("strong")).to_have_text("187.42")
    expect(turn.locator(".call summary")).to_contain_text("Succeeded")
    expect(turn.locator(".call summary")).to_contain_text(" ms")
    expect(page.locator("#chat-usage")).to_have_text("200 tokens in, 20 out")
    page.reload()
    expect(turn).to_contain_text("Price of <b>AAPL</b>?")
    expect(turn.locator("img")).to_have_count(0)


def test_progress_shows_and_stop_cancels_the_call(page, team, model):
    code = "async function*() {yield {progress: 40, status: 'Counting jars'}; await new Promise(r => setTimeout(r, 25e3))}"
    team.add_tool(name="slow", description="Takes a while.", kind="javascript", config={"code": code})
    model.provide(team)
    model.will(Say(calls=[("slow", {})]), "Hello again.")
    page.goto(f"/agents/{team.add_agent(['slow']).id}/chat")
    say(page, "Count them")
    expect(page.get_by_text("Counting jars")).to_be_visible()
    say(page, "Typed meanwhile")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("article")).to_contain_text("The call was cancelled while it ran")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("article").last).to_contain_text("Hello again.")
    assert model.requests[-1].json["messages"][-1]["content"] == "Typed meanwhile"


def test_operator_allows_a_local_provider_in_one_click(page, team, model):
    User.objects.filter(pk=team.owner.user.pk).update(is_operator=True)
    team.allow()
    model.provide(team)
    model.will("Hello.")
    page.goto(f"/agents/{team.add_agent().id}/chat")
    say(page, "Hi")
    page.get_by_role("button", name=f"Allow {model.host}").click()
    expect(page.get_by_role("article")).to_contain_text("Hello.")


@pytest.fixture
def local_model():
    """The address of a real model. llama.cpp serves a GGUF file, with the .jinja template beside it, if any."""
    if not (given := os.environ.get("HIVE_TEST_LOCAL_MODEL")):
        pytest.skip(
            "Set HIVE_TEST_LOCAL_MODEL to a GGUF file, or to an OpenAI-compatible address on 127.0.0.1."
        )
    if given.startswith("http"):
        yield given.rstrip("/")
        return
    if not shutil.which("llama-server"):
        missing_program("llama.cpp", "conda install -c conda-forge llama.cpp, or brew install llama.cpp")
    port, template = free_port(), Path(given).with_suffix(".jinja")
    command = [
        "llama-server",
        "-m",
        given,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-c",
        "2048",
        "-np",
        "1",
    ]
    command += ["--temp", "0", "--jinja", *(["--chat-template-file", template] if template.exists() else [])]

    def is_ready():
        assert server.poll() is None, "llama-server stopped"
        with suppress(requests.RequestException):
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=5).ok

    with subprocess.Popen(command) as server:
        try:
            eventually(is_ready, 120)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.mark.timeout(600)
def test_real_local_model_answers_from_the_tool(local_model, page, team, upstream, stock_tool):
    served = requests.get(f"{local_model}/models", timeout=30).json()["data"][0]["id"]
    agent = team.add_agent([stock_tool], model=served, list_tools_in_prompt=False)
    add_provider_from_the_chat(page, agent, local_model)
    say(page, "What is the stock price of AAPL?")
    expect(page.locator(".turn:not([data-open-turn])")).to_be_visible(timeout=400_000)
    assert [request.path for request in upstream.requests] == ["/v1/quote/AAPL"]
    expect(page.locator(".markdown").last).to_contain_text("187.42")
