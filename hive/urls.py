from django.urls import include, path

urlpatterns = [
    path("", include("hive.workspaces.urls")),
    path("", include("tools.urls")),
    path("", include("agents.urls")),
    path("", include("monitoring.urls")),
]
