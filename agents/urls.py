from django.urls import path

from agents.views import approvals, chat, connect, editor, examples, pins, prompt, providers

urlpatterns = [
    path("agents", editor.agent_list, name="agent_list"),
    path("agents/new", editor.agent_create, name="agent_create"),
    path("agents/tools", editor.agent_tools, name="agent_tools"),
    path("agents/<slug:agent_id>", editor.agent_detail, name="agent_detail"),
    path("agents/<slug:agent_id>/delete", editor.agent_delete, name="agent_delete"),
    path("agents/<slug:agent_id>/tools/<slug:name>", pins.agent_pin, name="agent_pin"),
    path("agents/<slug:agent_id>/connect", connect.agent_connect, name="agent_connect"),
    path("agents/<slug:agent_id>/keys/<slug:key_id>/revoke", connect.key_revoke, name="key_revoke"),
    path("agents/<slug:agent_id>/prompt", prompt.agent_prompt, name="agent_prompt"),
    path("agents/<slug:agent_id>/chat", chat.agent_chat, name="agent_chat"),
    path("agents/<slug:agent_id>/chat/<slug:conversation_id>", chat.agent_chat, name="chat_conversation"),
    path("agents/<slug:agent_id>/chat/<slug:conversation_id>/stop", chat.chat_stop, name="chat_stop"),
    path("agents/<slug:agent_id>/chat/<slug:conversation_id>/delete", chat.chat_delete, name="chat_delete"),
    path("agents/<slug:agent_id>/messages/<slug:turn_id>", chat.chat_turn, name="chat_turn"),
    path("agents/<slug:agent_id>/messages/<slug:turn_id>/retry", chat.chat_retry, name="chat_retry"),
    path("settings/providers", providers.provider_list, name="provider_list"),
    path("settings/providers/new", providers.provider_edit, name="provider_create"),
    path("settings/providers/<str:name>", providers.provider_edit, name="provider_edit"),
    path("settings/providers/<str:name>/delete", providers.provider_delete, name="provider_delete"),
    path("tools/t/<slug:name>/agents", pins.tool_agents, name="tool_agents"),
    path("tools/t/<slug:name>/agents/give", pins.tool_give, name="tool_give"),
    path("approvals", approvals.approval_list, name="approval_list"),
    path("approvals/count", approvals.approval_count, name="approval_count"),
    path("approvals/news", approvals.approval_news, name="approval_news"),
    path("approvals/<slug:execution_id>/decide", approvals.approval_decide, name="approval_decide"),
    path("examples/install", examples.examples_install, name="examples_install"),
]
