from django.urls import URLPattern, URLResolver, path

from tools.views import database, files, web_search

urlpatterns: list[URLPattern | URLResolver] = [
    path("tools/database/test", database.database_test, name="database_test"),
    path("settings/files", files.file_list, name="file_list"),
    path("settings/files/<str:name>", files.file_download, name="file_download"),
    path("settings/files/<str:name>/delete", files.file_delete, name="file_delete"),
    path("settings/search", web_search.search_settings, name="search_settings"),
]
