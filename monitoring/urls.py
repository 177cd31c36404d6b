from django.urls import path

from monitoring.views import search

urlpatterns = [
    path("search", search.search, name="search"),
]
