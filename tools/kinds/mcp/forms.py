from django import forms

from tools.kinds.http.forms import EndpointForm
from tools.widgets import mono_input


class McpForm(EndpointForm):
    template_name = "tools/kinds/mcp.html"
    config_fields = ("url", "tool", "headers")

    tool = forms.CharField(
        label="Tool's name on that server",
        help_text="Import fills this in, with the parameters, for every tool that a server has.",
        widget=mono_input("search_issues"),
    )
    url = forms.CharField(
        label="Server URL",
        help_text="Its Streamable HTTP endpoint.",
        widget=mono_input("https://mcp.example.com/mcp"),
    )
