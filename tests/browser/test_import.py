import json

from playwright.sync_api import expect


def preview(page, source):
    page.goto("/tools/import")
    page.get_by_label("Paste it").fill(json.dumps(source))
    page.get_by_role("button", name="Preview").click()


def test_document_is_previewed_chosen_from_given_its_secret_and_imported_again(page, team, upstream):
    paths = {f"/{name}": {"get": {"summary": f"List {name}"}} for name in ["pots", "lids", *"abcdefg"]}
    source = {
        "openapi": "3.0.3",
        "info": {"title": "Shop"},
        "paths": paths | {"/echo": {"trace": {}}},
        "security": [{"key": []}],
        "components": {"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}},
    }
    preview(page, source)
    expect(page.get_by_text("This document names no server")).to_be_visible()
    page.get_by_label("Base URL", exact=True).fill(upstream.url)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Hive does not send TRACE")).to_be_visible()
    page.get_by_label("Tick all").uncheck()
    page.get_by_label("Find a tool").fill("pots")
    page.get_by_label("Tick all").check()
    page.get_by_role("button", name="Import 1 tool").click()
    page.get_by_label("SHOP_KEY").fill("shop-key-value")
    page.get_by_role("button", name="Save secret").click()
    expect(page.get_by_text("SHOP_KEY is set")).to_be_visible()
    assert upstream.requests == []
    team.run("get_pots")
    assert upstream.requests[0].headers["X-Key"] == "shop-key-value"

    changed = {"/pots": {"get": {"summary": "Every pot"}}}
    preview(page, source | {"servers": [{"url": upstream.url}], "paths": changed})
    expect(page.locator("del").first).to_have_text("List pots")
    expect(page.locator("ins").first).to_have_text("Every pot")
    page.get_by_role("button", name="Import 1 tool").click()
    expect(page.get_by_text("1 with a new version")).to_be_visible()


def test_function_definition_opens_the_wizard(page):
    parameters = {"type": "dict", "properties": {"radius": {"type": "float"}}}
    preview(page, {"name": "maps.nearby", "description": "Places nearby.", "parameters": parameters})
    page.get_by_role("button", name="Open in the wizard").click()
    expect(page.locator("input[name=name]")).to_have_value("maps_nearby")
    page.goto(page.url.replace("basics", "parameters"))
    expect(page.locator("input[value=radius]")).to_be_visible()


def test_operator_allows_a_private_host_from_the_error(page, team, upstream):
    team.allow()
    team.owner.user.is_operator = True
    team.owner.user.save()
    upstream.reply({"openapi": "3.1.0", "paths": {"/a": {"get": {}}}})
    page.goto("/tools/import")
    page.get_by_label("Paste it").fill(f"{upstream.url}/openapi.json")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name=f"Allow {upstream.host}").click()
    expect(page.get_by_text("may now reach")).to_be_visible()
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("button", name="Import 1 tool")).to_be_visible()
