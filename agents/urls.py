from django.urls import path

from agents.views import approvals, connect, editor, examples, pins

urlpatterns = [
    path("agents", editor.agent_list, name="agent_list"),
    path("agents/new", editor.agent_create, name="agent_create"),
    path("agents/tools", editor.agent_tools, name="agent_tools"),
    path("agents/<slug:agent_id>", editor.agent_detail, name="agent_detail"),
    path("agents/<slug:agent_id>/delete", editor.agent_delete, name="agent_delete"),
    path("agents/<slug:agent_id>/tools/<slug:name>", pins.agent_pin, name="agent_pin"),
    path("agents/<slug:agent_id>/connect", connect.agent_connect, name="agent_connect"),
    path("agents/<slug:agent_id>/keys/<slug:key_id>/revoke", connect.key_revoke, name="key_revoke"),
    path("tools/t/<slug:name>/agents", pins.tool_agents, name="tool_agents"),
    path("tools/t/<slug:name>/agents/give", pins.tool_give, name="tool_give"),
    path("approvals", approvals.approval_list, name="approval_list"),
    path("approvals/count", approvals.approval_count, name="approval_count"),
    path("approvals/news", approvals.approval_news, name="approval_news"),
    path("approvals/<slug:execution_id>/decide", approvals.approval_decide, name="approval_decide"),
    path("examples/install", examples.examples_install, name="examples_install"),
]
