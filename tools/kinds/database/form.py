import re
from contextlib import suppress
from typing import Any

from django import forms

from hive.common.jsontext import JSONObject
from tools.errors import CallError
from tools.kinds.base import KindForm
from tools.kinds.database.parameters import OWN_QUERY_SCHEMA, implied_schema
from tools.kinds.database.statement import MAX_QUERY_CHARACTERS
from tools.models import File
from tools.widgets import CodeEditor

TABLES_HEADING = "Tables and columns:"


class DatabaseForm(KindForm):
    template_name = "tools/kinds/database.html"

    source = forms.ChoiceField(
        label="Database",
        choices=[("server", "PostgreSQL, MySQL or MariaDB"), ("file", "An uploaded SQLite file")],
        widget=forms.RadioSelect,
    )
    connection_secret = forms.CharField(
        required=False,
        help_text="The name of a secret that holds a URL such as postgresql://user:password@host:5432/database. "
        "Use an account that can only read the tables that the agent needs.",
        widget=forms.TextInput({"list": "database-secrets", "class": "mono", "placeholder": "DATABASE_URL"}),
    )
    file = forms.CharField(required=False, widget=forms.Select)
    mode = forms.ChoiceField(
        label="What it runs",
        choices=[("own", "The agent's own SELECT"), ("fixed", "A fixed query, with parameters")],
        widget=forms.RadioSelect,
    )
    query = forms.CharField(
        required=False,
        max_length=MAX_QUERY_CHARACTERS,
        help_text="Write :name for a parameter, without quotes. It is sent as a value, never as SQL. "
        ":context.name and :agent.params.name are values that the model cannot set.",
        widget=CodeEditor("sql"),
    )
    tables = forms.CharField(
        label="Tables and columns",
        required=False,
        help_text="Added to the description, so that the model knows what it can query.",
        widget=forms.Textarea({"rows": 6, "class": "mono", "spellcheck": "false"}),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        uploaded = File.objects.in_workspace(self.scope.workspace_id).filter(is_database=True)
        names = dict.fromkeys([*uploaded.values_list("name", flat=True), self["file"].value()])
        self.fields["file"].widget.choices = [
            ("", "Choose a file"),
            *((name, name) for name in names if name),
        ]

    def initial_values(self) -> JSONObject:
        config = super().initial_values()
        return config | {
            "source": "file" if "file" in config else "server",
            "mode": "fixed" if "query" in config else "own",
            "tables": self._description_parts()[1],
        }

    def _description_parts(self) -> tuple[str, str]:
        text, _, tables = (self.draft.get("description") or "").partition(f"{TABLES_HEADING}\n")
        return (text.rstrip(), tables) if tables else (self.draft.get("description") or "", "")

    def clean_connection_secret(self) -> str:
        return re.sub(r"^\{\{\s*|\s*\}\}$", "", self.cleaned_data["connection_secret"])

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("source") == "server" and not data.get("connection_secret"):
            self.add_error("connection_secret", "Name the secret that holds the database's URL.")
        if data.get("source") == "file" and not data.get("file"):
            self.add_error("file", "Choose an SQLite file. Upload one under Settings, Files.")
        if data.get("mode") == "fixed" and data.get("query") == "":
            self.add_error("query", "Write the query.")

    def connection(self) -> JSONObject:
        name = "file" if self.cleaned_data["source"] == "file" else "connection_secret"
        return {name: self.cleaned_data[name]}

    def definition_fields(self) -> JSONObject:
        data, config = self.cleaned_data, self.connection()
        if data["mode"] == "fixed":
            config["query"] = data["query"].replace("\r\n", "\n")
        fields: JSONObject = {"config": config}
        declared = self.draft.get("input_schema")
        with suppress(CallError):  # Saving reports it, beside the query.
            fields["input_schema"] = implied_schema(
                config, None if declared == OWN_QUERY_SCHEMA else declared
            )
        text, before = self._description_parts()
        if (tables := data["tables"].replace("\r\n", "\n")) != before:
            fields["description"] = f"{text}\n\n{TABLES_HEADING}\n{tables}".lstrip() if tables else text
        return fields
