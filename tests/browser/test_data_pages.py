from playwright.sync_api import expect

from tests.monitoring.test_configuration import EXAMPLE


def test_uploading_and_deleting_a_file(page, tmp_path):
    (tmp_path / "stock.csv").write_text("item\nJar\n")
    page.goto("/settings/files")
    page.get_by_label("Upload files").set_input_files(tmp_path / "stock.csv")
    page.get_by_role("button", name="Upload", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="stock.csv").click()
    assert download.value.path().read_text() == "item\nJar\n"
    page.get_by_role("button", name="Delete stock.csv").click()
    page.locator("dialog[open]").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No files yet")).to_be_visible()


def test_previewing_applying_and_exporting_a_configuration(page):
    page.goto("/settings/configuration")
    page.get_by_label("Or paste it").fill(EXAMPLE.replace("- calculator", "- abacus"))
    page.get_by_role("button", name="Preview changes").click()
    expect(page.get_by_text("there is no tool named abacus")).to_be_visible()
    expect(page.get_by_label("Or paste it")).to_contain_text("- abacus")
    page.get_by_label("File", exact=True).set_input_files(
        {"name": "HIVE.YML", "mimeType": "text/yaml", "buffer": EXAMPLE.encode("utf-16")}
    )
    page.get_by_role("button", name="Preview changes").click()
    page.get_by_role("button", name="Apply 3 changes").click()
    expect(page.get_by_text("Created 3 and updated 0.")).to_be_visible()
    page.goto("/settings/configuration")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download YAML").click()
    assert "name: get_order" in download.value.path().read_text()


def test_making_a_database_tool_in_the_wizard(team, page, postgres_shop):
    def go_on(step):
        page.get_by_role("button", name="Continue").click()
        page.wait_for_url(f"**/{step}")

    team.set_secret("SHOP_URL", postgres_shop)
    page.goto("/tools/new")
    page.locator("[name=name]").fill("jar")
    page.locator("[name=description]").fill("One jar.")
    page.locator("[name=kind][value=database]").check(force=True)
    go_on("parameters")
    go_on("endpoint")
    page.get_by_label("Connection secret").fill("SHOP_URL")
    page.get_by_role("button", name="List tables and columns").click()
    expect(page.get_by_text("Found 2 tables")).to_be_visible()
    page.get_by_label("A fixed query").check()
    page.locator("textarea[name=query]").fill("SELECT n FROM jars WHERE id = :id")
    go_on("test")
    page.get_by_role("button", name="Save").first.click()
    page.wait_for_url("**/tools/t/**")
    assert "jars(id integer" in team.owner.api.ok("GET", "/tools/jar")["description"]
    assert team.run("jar", {"id": "2"})["result"]["rows"] == [{"n": 7}]
