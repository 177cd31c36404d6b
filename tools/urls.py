from django.urls import URLPattern, URLResolver, path, re_path

from tools.views import cases, database, files, listing, secrets, testing, tool, versions, web_search, wizard
from tools.wizard.steps import STEPS

DRAFT = r"^tools/drafts/(?P<draft_id>\w+)"
STEP = f"(?P<step>{'|'.join(STEPS)})"

urlpatterns: list[URLPattern | URLResolver] = [
    path("tools", listing.tool_list, name="tool_list"),
    path("tools/bulk", listing.tool_bulk, name="tool_bulk"),
    path("tools/private", listing.private_tools, name="private_tools"),
    path("tools/new", wizard.tool_create, name="tool_create"),
    re_path(f"{DRAFT}/{STEP}$", wizard.draft_step, name="draft_step"),
    re_path(f"{DRAFT}/{STEP}/autosave$", wizard.draft_autosave, name="draft_autosave"),
    re_path(f"{DRAFT}/try/(?P<trial>once|cases|replay)$", wizard.draft_try, name="draft_try"),
    re_path(f"{DRAFT}/discard$", wizard.draft_discard, name="draft_discard"),
    path("tools/tests/<slug:execution_id>", testing.test_progress, name="test_progress"),
    path("tools/tests/<slug:execution_id>/cancel", testing.test_cancel, name="test_cancel"),
    path("tools/cases/keep", cases.case_keep, name="case_keep"),
    path("tools/t/<slug:name>", tool.tool_detail, name="tool_detail"),
    path("tools/t/<slug:name>/edit", wizard.tool_edit, name="tool_edit"),
    path("tools/t/<slug:name>/rules", tool.tool_rules, name="tool_rules"),
    path("tools/t/<slug:name>/enabled", tool.tool_enabled, name="tool_enabled"),
    path("tools/t/<slug:name>/duplicate", tool.tool_duplicate, name="tool_duplicate"),
    path("tools/t/<slug:name>/delete", tool.tool_delete, name="tool_delete"),
    path("tools/t/<slug:name>/grant", tool.tool_grant, name="tool_grant"),
    path("tools/t/<slug:name>/test", testing.tool_test, name="tool_test"),
    path("tools/t/<slug:name>/versions", versions.tool_versions, name="tool_versions"),
    path("tools/t/<slug:name>/restore", versions.tool_restore, name="tool_restore"),
    path("tools/t/<slug:name>/replay", versions.tool_replay, name="tool_replay"),
    path("tools/t/<slug:name>/cases", cases.tool_cases, name="tool_cases"),
    path("tools/t/<slug:name>/cases/new", cases.case_edit, name="case_create"),
    path("tools/t/<slug:name>/cases/<int:case_id>", cases.case_edit, name="case_edit"),
    path("tools/t/<slug:name>/cases/<int:case_id>/delete", cases.case_delete, name="case_delete"),
    path("settings/secrets", secrets.secret_list, name="secret_list"),
    path("settings/secrets/set", secrets.secret_set, name="secret_set"),
    path("settings/secrets/<slug:name>/delete", secrets.secret_delete, name="secret_delete"),
    path("settings/variables", secrets.variable_list, name="variable_list"),
    path("settings/variables/set", secrets.variable_set, name="variable_set"),
    path("settings/variables/<slug:name>/delete", secrets.variable_delete, name="variable_delete"),
    path("tools/database/test", database.database_test, name="database_test"),
    path("settings/files", files.file_list, name="file_list"),
    path("settings/files/<str:name>", files.file_download, name="file_download"),
    path("settings/files/<str:name>/delete", files.file_delete, name="file_delete"),
    path("settings/search", web_search.search_settings, name="search_settings"),
]
