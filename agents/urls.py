from django.urls import path

from agents.views import approvals, examples

urlpatterns = [
    path("approvals", approvals.approval_list, name="approval_list"),
    path("approvals/count", approvals.approval_count, name="approval_count"),
    path("approvals/news", approvals.approval_news, name="approval_news"),
    path("approvals/<slug:execution_id>/decide", approvals.approval_decide, name="approval_decide"),
    path("examples/install", examples.examples_install, name="examples_install"),
]
