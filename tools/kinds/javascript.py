"""A tool that is a JavaScript function."""

import re

from django import forms

from tools.kinds.code import CodeForm, CodeKind
from tools.widgets import CodeEditor


class JavaScriptForm(CodeForm):
    template_name = "tools/kinds/javascript.html"

    code = forms.CharField(strip=False, widget=CodeEditor("javascript", {"rows": 12}))

    def first_code(self, parameters: list[str]) -> str:
        fields = ", ".join(f"{name}: args.{name}" for name in parameters if name.isidentifier())
        return (
            "async (args, { callTool, context, agent }) => {\n  return { "
            + (fields or "ok: true")
            + " };\n}\n"
        )


class JavaScriptKind(CodeKind):
    name = "javascript"
    label = "JavaScript"
    summary = "Run a function in a sandbox. It can fetch, call other tools and report progress."
    form = JavaScriptForm
    reads_secret = "process.env.{}"
    reports_progress = re.compile(r"\bfunction\s*\*|\breportProgress\b")
