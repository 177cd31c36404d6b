from importlib import import_module

from tools.builtins.base import Builtin
from tools.kinds.base import Definition, Hints, Kind, Runner

# Each is a module of this package.
NAMES = [
    "calculator",
    "code_executor",
    "file_reader",
    "file_writer",
    "web_search",
]


def builtin_named(name: str) -> Builtin:
    return import_module(f"tools.builtins.{name}").BUILTIN


class BuiltinKind(Kind):
    name = "builtin"
    label = "Built-in"
    summary = "Comes with Hive."
    config_schema = {
        "type": "object",
        "properties": {"name": {"enum": NAMES}},
        "required": ["name"],
        "additionalProperties": False,
    }

    def prepare(self, definition: Definition) -> Runner:
        return builtin_named(definition.config["name"]).run

    def hints(self, definition: Definition) -> Hints:
        return builtin_named(definition.config["name"]).hints

    def describe(self, definition: Definition) -> str:
        return self.summary.removesuffix(".")
