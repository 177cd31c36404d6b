"""The first check on a query, and where its parameters stand. The database has the last word."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from hive.common import jsontext
from hive.common.jsontext import JSON
from tools.errors import CallError

if TYPE_CHECKING:
    from sqlglot.tokens import Token

MAX_QUERY_CHARACTERS = 10_000
DIALECTS = {"postgres": "PostgreSQL", "mysql": "MySQL or MariaDB", "sqlite": "SQLite"}
PARAMETER = re.compile(r":((?:context\.|agent\.params\.)?[A-Za-z_]\w*)", re.ASCII)
BEFORE_A_CONDITION = {"L_PAREN", "WHERE", "HAVING", "AND", "OR", "NOT", "WHEN", "ON", "SELECT", "COMMA"}

# What reaches the server's files, other sessions or other servers, or runs SQL given as text, and is
# allowed in a read-only transaction. These are sought in the raw text, strings and comments included,
# so that it does not matter whether the server reads quotes exactly as the parser here does.
OUT_OF_BOUNDS = {
    "postgres": re.compile(
        r"""\b(?: pg_read_(?:binary_)?file\w* | pg_stat_file | pg_ls_\w+ | pg_logdir_ls
        | pg_file_(?:read|write|length|rename|unlink|sync|settings) | pg_(?:hba|ident)_file_\w+
        | pg_show_all_file_settings | lo_(?:import|export) | pg_authid | pg_shadow | pg_user_mappings?
        | set_config | dblink\w* | (?:query|cursor|table|schema|database)_to_xml\w* | ts_stat | ts_rewrite
        | crosstab\d? | connectby | xpath_table | pg_(?:terminate|cancel)_backend | pg_(?:try_)?advisory_\w+
        | pg_logical_\w+ | pg_(?:create|copy|drop)_\w*slot | pg_replication_slot_advance )\b | u&" """,
        re.IGNORECASE | re.VERBOSE,
    ),
    "mysql": re.compile(
        r"(?<![a-z_])(?:load_file|outfile|dumpfile|get_lock|sys_exec|sys_eval)\b|/\*(?:m?!|\+)", re.IGNORECASE
    ),
    "sqlite": re.compile(r"\b(?:load_extension|fts3_tokenizer)\b", re.IGNORECASE),
}

# Its warnings quote the query, and a query may hold anything.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


class Slot(NamedTuple):
    name: str
    listed: bool  # It stands alone in `IN (…)`, where an array becomes one value for each item.
    null_test: bool  # It stands alone before `IS NULL`, where PostgreSQL cannot infer a type.
    type: str = "string"  # The JSON type that its place in the query calls for.


@dataclass(frozen=True)
class Statement:
    texts: tuple[str, ...]  # Before, between and after the slots.
    slots: tuple[Slot, ...]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(slot.name for slot in self.slots))

    def render(self, values: Mapping[str, JSON], bind: Callable[[Slot, JSON], str]) -> str:
        """`bind` takes charge of one value, and returns what stands for it in the text."""
        parts = [self.texts[0]]
        for slot, text in zip(self.slots, self.texts[1:], strict=True):
            value = values[slot.name]
            items = value if slot.listed and isinstance(value, list) else [value]
            if not items:
                raise CallError("tool_error", f"{slot.name} needs at least one item.", reason="empty list")
            parts += [", ".join(bind(slot, item) for item in items), text]
        return "".join(parts)


def scalar(value: JSON) -> JSON:
    """SQL takes an object or an array as JSON text."""
    return jsontext.dumps(value) if isinstance(value, dict | list) else value


@lru_cache(maxsize=256)
def read_statement(sql: str, dialect: str) -> Statement:
    """One SELECT, without its final semicolon, or a CallError that says what is wrong."""
    from sqlglot import Dialect, exp
    from sqlglot.errors import ParseError, SqlglotError

    from tools.kinds.database.meanings import slot_types

    if len(sql) > MAX_QUERY_CHARACTERS:
        raise _refusal(f"It is longer than the limit of {MAX_QUERY_CHARACTERS:,} characters.")
    if re.search(r"[\x00\ud800-\udfff]", sql):
        raise _refusal("It holds a character that SQL cannot.")
    if found := OUT_OF_BOUNDS[dialect].search(sql):
        raise _refusal(f"{found[0]} could reach beyond the tables, so it may not appear, even in quotes.")
    reader = Dialect.get_or_raise(dialect)
    try:
        tokens = reader.tokenize(sql)
        while tokens and tokens[-1].token_type.name == "SEMICOLON":
            tokens.pop()
        if dialect == "sqlite" and (strict := _with_strict_names(sql, tokens)) != sql:
            return read_statement(strict, dialect)
        statement = _find_slots(sql[: tokens[-1].end + 1] if tokens else "", tokens)
        text = statement.texts[0] + "".join(f" :p{at} {text}" for at, text in enumerate(statement.texts[1:]))
        trees = reader.parser().parse(reader.tokenize(text) if statement.slots else tokens, text)
    except ParseError as error:
        near = "".join(f" near {e['highlight']!r} on line {e['line']}" for e in error.errors[:1])
        raise _refusal(f"It is not valid {DIALECTS[dialect]} SQL{near}.") from None
    except RecursionError:
        raise _refusal("It is nested too deeply.") from None
    except (SqlglotError, ValueError, TypeError, IndexError, AttributeError):  # The parser's own slips too.
        raise _refusal(
            f"It is not valid {DIALECTS[dialect]} SQL. Is each quote and comment closed?"
        ) from None
    if len(trees) > 1:
        raise _refusal("Send one statement at a time.")
    if not isinstance(tree := trees[0], exp.Query | exp.Values) or tree.find(exp.DML, exp.Into, exp.Lock):
        why = "This tool is read-only, and runs only a SELECT that changes and locks nothing."
        if isinstance(tree, exp.Show | exp.Describe | exp.Pragma | exp.Command):
            why += f" For tables and columns, select from {catalog_of(dialect)}."
        raise _refusal(why)
    if dialect == "mysql" and any(token.token_type.name == "DPIPE" for token in tokens):
        raise _refusal("In MySQL and MariaDB, || does not join text. Write CONCAT(a, b), or OR.")
    types = slot_types(tree, dialect) if statement.slots else {}
    slots = tuple(
        slot._replace(type=types.get(f"p{at}", slot.type)) for at, slot in enumerate(statement.slots)
    )
    for name in [slot.name for slot in slots if slot.type == "column"]:
        raise _refusal(
            f":{name} is a value, so ORDER BY :{name} would sort nothing. "
            f"Write ORDER BY CASE :{name} WHEN 'price' THEN price END, and so on."
        )
    return Statement(statement.texts, slots)


def catalog_of(dialect: str) -> str:
    return "sqlite_master" if dialect == "sqlite" else "information_schema.columns"


def _with_strict_names(sql: str, tokens: "list[Token]") -> str:
    """SQLite takes a misspelt "column" for text. In backticks, it is an error."""
    for token in reversed(tokens):
        if token.token_type.name == "IDENTIFIER" and sql[token.start] == '"':
            sql = f"{sql[: token.start]}`{token.text.replace('`', '``')}`{sql[token.end + 1 :]}"
    return sql


def _refusal(why: str) -> CallError:
    return CallError("tool_error", f"The query was refused. {why}", reason="query refused")


def _find_slots(sql: str, tokens: "list[Token]") -> Statement:
    types = ["", "", *(token.token_type.name for token in tokens)]
    texts, slots, position, brackets = [], [], 0, 0
    for index, token in enumerate(tokens):
        earlier, previous, current = types[index : index + 3]
        brackets += (current == "L_BRACKET") - (current == "R_BRACKET")
        is_slice = brackets > 0 and previous in ("NUMBER", "VAR", "IDENTIFIER", "R_PAREN")  # As in a[1:n].
        if current != "COLON" or is_slice or not (match := PARAMETER.match(sql, token.start)):
            continue
        rest = sql[match.end() :]
        listed = (earlier, previous) == ("IN", "L_PAREN") and rest.lstrip().startswith(")")
        null_test = previous in BEFORE_A_CONDITION and bool(
            re.match(r"\s+is\s+(not\s+)?null\b", rest, re.IGNORECASE)
        )
        texts.append(sql[position : token.start])
        slots.append(Slot(match[1], listed, null_test))
        position = match.end()
    return Statement((*texts, sql[position:]), tuple(slots))
