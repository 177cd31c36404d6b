"""A tool that is a Python function named `run`."""

import re

from django import forms

from tools.kinds.code import CodeForm, CodeKind
from tools.widgets import CodeEditor


class PythonForm(CodeForm):
    template_name = "tools/kinds/python.html"

    code = forms.CharField(strip=False, widget=CodeEditor("python", {"rows": 12}))

    def first_code(self, parameters: list[str]) -> str:
        fields = ", ".join(f'"{name}": args.get("{name}")' for name in parameters if name.isidentifier())
        return "def run(args):\n    return {" + (fields or '"ok": True') + "}\n"


class PythonKind(CodeKind):
    name = "python"
    label = "Python"
    summary = "Run a function in a sandbox, with a subset of the standard library and no packages."
    form = PythonForm
    reads_secret = 'get_secret("{}")'
    reports_progress = re.compile(r"\breport_progress\b")
