from django.urls import path, re_path

from monitoring.views import alerts, channels, configuration, dashboards, health, log, search

urlpatterns = [
    path("", dashboards.overview, name="overview"),
    path("tools/t/<slug:name>/stats", dashboards.tool_stats, name="tool_stats"),
    path("agents/<slug:agent_id>/stats", dashboards.agent_stats, name="agent_stats"),
    path("executions", log.execution_list, name="execution_list"),
    path("executions/news", log.execution_news, name="execution_news"),
    re_path(r"^executions/export\.(?P<extension>csv|jsonl)$", log.execution_export, name="execution_export"),
    path("executions/<slug:execution_id>", log.execution_detail, name="execution_detail"),
    path("alerts", alerts.alert_list, name="alert_list"),
    path("alerts/history", alerts.alert_history, name="alert_history"),
    path("alerts/rules/new", alerts.rule_edit, name="rule_create"),
    path("alerts/rules/preview", alerts.rule_preview, name="rule_preview"),
    path("alerts/rules/<slug:rule_id>", alerts.rule_edit, name="rule_edit"),
    path("alerts/rules/<slug:rule_id>/mute", alerts.rule_mute, name="rule_mute"),
    path("alerts/rules/<slug:rule_id>/delete", alerts.rule_delete, name="rule_delete"),
    path("alerts/channels", channels.channel_list, name="channel_list"),
    path("alerts/channels/new", channels.channel_edit, name="channel_create"),
    path("alerts/channels/<str:name>/edit", channels.channel_edit, name="channel_edit"),
    path("alerts/channels/<str:name>/test", channels.channel_test, name="channel_test"),
    path("alerts/channels/<str:name>/delete", channels.channel_delete, name="channel_delete"),
    path("metrics", health.metrics, name="metrics"),
    path("banner", health.banner, name="banner"),
    path("settings/health", health.health, name="health"),
    path("search", search.search, name="search"),
    path("settings/configuration", configuration.configuration, name="configuration"),
    path("settings/configuration/export", configuration.configuration_export, name="configuration_export"),
]
