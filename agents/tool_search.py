"""For an agent with hundreds of tools: two that stand in for them all, to find one and to call it."""

import re
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.kinds.base import Definition, Hints
from tools.kinds.registry import kind_named
from tools.limits import MAX_RESULT_BYTES
from tools.models import Tool
from tools.schemas.arguments import Parameters
from tools.schemas.publishing import portable

SEARCH_TOOLS = Definition(
    name="search_tools",
    kind="builtin",
    config={},
    display_name="Search tools",
    description=(
        "Finds the tools that you can use, best match first, each with its description and parameters. "
        "Search before you say that something cannot be done, then run a tool with call_tool."
    ),
    input_schema={
        "type": "object",
        "properties": {
            "query": {
                "type": "string",
                "maxLength": 1000,
                "description": "Keywords for the action and its subject, such as 'refund order'.",
            },
            "limit": {"type": "integer", "minimum": 1, "maximum": 50, "default": 5},
        },
        "required": ["query"],
    },
)
CALL_TOOL = Definition(
    name="call_tool",
    kind="builtin",
    config={},
    display_name="Call a tool",
    description="Runs a tool that search_tools found, and returns its result.",
    input_schema={
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": "The tool's name."},
            "arguments": {
                "type": "object",
                "additionalProperties": True,
                "description": "The tool's arguments, as its input_schema describes them.",
            },
        },
        "required": ["name"],
    },
)
HINTS = {SEARCH_TOOLS.name: Hints(read_only=True), CALL_TOOL.name: Hints()}
SEARCH_PARAMETERS = Parameters(SEARCH_TOOLS.input_schema)
# The called tool checks its own arguments, so that a refusal is filed under that tool.
CALL_PARAMETERS = Parameters(
    CALL_TOOL.input_schema | {"properties": {"name": {"type": "string"}, "arguments": {}}}
)

MAX_TOPIC_TEXT = 400
WEIGHTS = {"names": 6.0, "labels": 3.0, "description": 2.0, "parameters": 0.5}
FILLERS = {"a", "an", "and", "for", "i", "in", "is", "it", "me", "my", "of", "on", "the", "to", "with"}
FILLERS |= {"are", "how", "what", "which", "who"}
# One API's word for an action is seldom the one that a model searches for.
VERBS = {
    **dict.fromkeys(("add", "insert", "make", "new"), "create"),
    **dict.fromkeys(("fetch", "read", "retrieve", "show"), "get"),
    **dict.fromkeys(("change", "edit", "modify"), "update"),
    **dict.fromkeys(("drop", "remove"), "delete"),
}
CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def stand_ins(tools: list[Tool]) -> list[Definition]:
    """The two definitions. They name the commonest subjects, or a model would not know what to search for."""
    labels = Counter(label for tool in tools for label in _labels(tool))
    topics = ""
    for label, _ in labels.most_common():
        if len(f"{topics}{label}".encode()) > MAX_TOPIC_TEXT:
            break
        topics += f", {label}" if topics else f" Their subjects include: {label}"
    description = f"{SEARCH_TOOLS.description} Tools available: {len(tools)}.{topics}"
    return [replace(SEARCH_TOOLS, description=description), CALL_TOOL]


def hints_of(definition: Definition) -> Hints:
    """The hints of any definition that an agent lists. A built-in has its name in `config`, and these have none."""
    if definition.kind == "builtin" and not definition.config:
        return HINTS[definition.name]
    return kind_named(definition.kind).hints(definition)


def _labels(tool: Tool) -> list[str]:
    return [label for label in (tool.namespace, *tool.tags) if label != "global"]


def unwrap(arguments: JSON) -> tuple[str, JSON]:
    """The name and the arguments inside a call of call_tool. Raises CallError."""
    if isinstance(arguments, dict) and "arguments" in arguments:
        # Set aside, so that the wrapper does not count towards their size and depth.
        return CALL_PARAMETERS.accept(arguments | {"arguments": None})["name"], arguments["arguments"]
    accepted = CALL_PARAMETERS.accept(arguments)
    return accepted["name"], accepted.get("arguments")


def describe(definition: Definition) -> JSONObject:
    return {
        "name": definition.name,
        "description": definition.description,
        "input_schema": portable(definition.input_schema),
    }


class Index:
    """Ranks by BM25 over stemmed words. It is kept as bytes, so that each thread searches its own copy."""

    def __init__(self, entries: list[tuple[Tool, Definition]]) -> None:
        self._definitions = [definition for _, definition in entries]
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(
                f"CREATE VIRTUAL TABLE tools USING fts5({','.join(WEIGHTS)}, tokenize=porter, content='')"
            )
            database.executemany(
                f"INSERT INTO tools (rowid, {','.join(WEIGHTS)}) VALUES (?, ?, ?, ?, ?)",
                [(at, *_columns(*entry)) for at, entry in enumerate(entries)],
            )
            database.commit()
            self._image = database.serialize()

    def search(self, query: str, limit: int) -> JSONObject:
        ranked = self._ranked(query)
        found, room = [], MAX_RESULT_BYTES - 1024
        for tool in map(describe, ranked[:limit]):
            if (size := len(jsontext.dumps(tool).encode()) + 1) <= room:
                found.append(tool)
                room -= size
        advice = {} if found else {"advice": "Nothing matches. Try other words, or an empty query."}
        return {"tools": found, "matches": len(ranked), **advice}

    def _ranked(self, query: str) -> list[Definition]:
        words = [word for word in dict.fromkeys(_terms(query)) if word not in FILLERS] or _words(query)
        if not words:
            return self._definitions
        # A whole word matches twice, as itself and as a prefix, so it outranks a longer one.
        terms = [f'"{word}"' for word in words] + [f'"{word}"*' for word in words if len(word) > 2]
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(self._image)
            rows = database.execute(
                "SELECT rowid FROM tools WHERE tools MATCH ? ORDER BY bm25(tools, ?, ?, ?, ?), rowid",
                [" OR ".join(terms), *WEIGHTS.values()],
            ).fetchall()
        ranked = [self._definitions[at] for (at,) in rows]
        whole = _words(query)
        return sorted(ranked, key=lambda definition: _words(definition.name) != whole)


def _columns(tool: Tool, definition: Definition) -> list[str]:
    # Only their names: BM25 discounts a long row, which would bury a tool under its own parameters.
    parameters = list(definition.parameters)
    texts = ([definition.name, definition.display_name], _labels(tool), [definition.description], parameters)
    return [" ".join(_terms(" ".join(text))) for text in texts]


def _terms(text: str) -> list[str]:
    return [VERBS.get(word, word) for word in _words(text)]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", CAMEL_HUMP.sub(" ", text).lower())
