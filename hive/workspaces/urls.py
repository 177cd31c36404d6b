from django.urls import path

from hive.workspaces.views import session

urlpatterns = [
    path("session", session.session_state, name="session_state"),
]
