import pytest


def execute(team, language, code):
    return team.run("code_executor", {"language": language, "code": code})


@pytest.mark.parametrize(
    ("language", "code", "value", "output"),
    [
        (
            "python",
            "import statistics\nprint('mean', end=' ')\nprint('of 3')\nstatistics.mean([1, 2, 6])",
            3,
            "mean of 3\n",
        ),
        ("python", "x = 2 ** 100", None, ""),
        (
            "javascript",
            "console.log('total', [1]); const n = 2n ** 100n; ({n})",
            {"n": 2**100},
            "total [1]\n",
        ),
        ("javascript", "const n = await Promise.resolve(2)\nn * 2; // doubled", 4, ""),
        ("javascript", "for (const n of [1, 2])\n  console.log(await n)", None, "1\n2\n"),
        ("javascript", "return 5", 5, ""),
    ],
)
def test_it_returns_the_last_value_and_what_was_printed(team, language, code, value, output):
    assert execute(team, language, code)["result"] == {"value": value, "output": output}


@pytest.mark.parametrize(
    ("language", "code"),
    [("python", "print('so far')\nmissing"), ("javascript", "console.log('so far')\nmissing")],
)
def test_an_error_gives_the_model_its_line_and_the_output(team, language, code):
    message = execute(team, language, code)["error"]["message"]
    assert message.startswith("Line 2: ")
    assert "so far" in message


@pytest.mark.parametrize("language", ["python", "javascript"])
def test_it_has_no_network(team, upstream, language):
    assert execute(team, language, f"await fetch('{upstream.url}')")["error"]["code"] == "tool_error"
    assert not upstream.requests


def test_it_has_no_secrets_and_sees_nothing_of_the_agent(team):
    team.set_secret("API_KEY", "key-0123456789")
    assert "no network, secrets" in execute(team, "python", "get_secret('API_KEY')")["error"]["message"]
    code = "[typeof agent, typeof context, typeof process, typeof getSecret]"
    assert execute(team, "javascript", code)["result"]["value"] == ["undefined"] * 4


def test_every_module_that_its_description_names_can_be_imported(team):
    description = team.owner.api.ok("GET", "/tools/code_executor")["description"]
    modules = description.split("It can import ")[1].split(". ")[0].replace(" and ", ", ")
    assert execute(team, "python", f"import {modules}\n1")["result"]["value"] == 1
