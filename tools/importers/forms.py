from typing import Any

from django import forms

from hive.common.errors import TooLarge
from hive.common.jsontext import JSONObject
from tools.importers.documents import as_source
from tools.importers.found import Source
from tools.limits import MAX_UPLOAD_BYTES, MB
from tools.widgets import MONO, mono_input

EXAMPLES = """https://api.example.com/openapi.json

curl https://api.example.com/v1/orders?status=open -H "Authorization: Bearer …"

https://mcp.example.com/mcp"""


class SourceForm(forms.Form):
    text = forms.CharField(
        label="Paste it, or give its URL",
        required=False,
        strip=False,
        widget=forms.Textarea({**MONO, "rows": 9, "placeholder": EXAMPLES}),
    )
    file = forms.FileField(
        label="Or choose a file",
        required=False,
        help_text=f"JSON, YAML or text, up to {MAX_UPLOAD_BYTES // MB} MB.",
    )
    base_url = forms.CharField(
        label="Base URL",
        required=False,
        max_length=2000,
        help_text="Replaces the server that a document or command names. It may be a variable, as in {{vars.api}}.",
        widget=mono_input("https://api.example.com/v1"),
    )
    token = forms.CharField(
        required=False,
        help_text="For a URL that needs a bearer token. An MCP server's token is kept as a secret.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def __init__(self, data: JSONObject | None, files: Any, *, earlier: Source, holds_file: bool) -> None:
        """`earlier` is what the last try was given. Its file and its token need not be sent again."""
        self._earlier, self._holds_file = earlier, holds_file
        super().__init__(data, files)

    def clean(self) -> JSONObject:
        cleaned = self.cleaned_data
        if self.errors:
            return cleaned
        text = cleaned["text"] if cleaned["text"].strip() or not self._holds_file else self._earlier.text
        try:
            text = as_source(cleaned["file"].read(MAX_UPLOAD_BYTES + 1) if cleaned["file"] else text)
        except TooLarge as problem:
            raise forms.ValidationError(problem.message) from None
        if not text.strip():
            self.add_error("text", "Paste something, or choose a file.")
        # A token is for the URL that it was typed with.
        token = cleaned["token"] or (self._earlier.token if text == self._earlier.text else "")
        self.source = Source(text, cleaned["base_url"], token)
        return cleaned
