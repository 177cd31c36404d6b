from django.urls import path

from monitoring.views import configuration, search

urlpatterns = [
    path("search", search.search, name="search"),
    path("settings/configuration", configuration.configuration, name="configuration"),
    path("settings/configuration/export", configuration.configuration_export, name="configuration_export"),
]
