"""Turns JavaScript as people write it into what QuickJS evaluates. No line moves, so stacks stay true."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from tools.sandbox.javascript_tokens import Statement, statements

NAME = r"[\w$]+"
ARROW = rf"(?:\( \)|{NAME}) =>"
ANONYMOUS_FUNCTION = re.compile(rf"(?:async )?(?:function (?:\* )?\(|{ARROW})|\( \)(?: ;)*$")
NAMED_FUNCTION = re.compile(
    rf"(?:export (?:default )?)?(?:(?:async )?function (?:\* )?({NAME})"
    rf"|(?:const|let|var) ({NAME}) = (?:async )?(?:function\b|{ARROW}))"
)
USUAL_NAMES = {"run", "main", "handler", "execute"}


class Program(NamedTuple):
    source: str
    modules: list[str]  # What it imports or requires.
    has_tool: bool
    first_parameter: str  # Of the tool's function, if that is a plain name.


def tool_program(code: str) -> Program:
    """Its source is a function that runs the top level, and returns the tool's function or the exports."""
    found = statements(code)
    edits = _imports(found)
    declared: dict[str, Statement] = {}
    exported: set[str] = set()
    default = ""
    for statement in found:
        opening, (first, *others) = statement.opening, statement.outline
        function = NAMED_FUNCTION.match(opening)
        name = (function[1] or function[2]) if function else ""
        declared[name] = statement
        before = default
        if opening.startswith("export default "):
            edits.append((first.start, others[0].end, ";" if name else ";$tool.is ="))
            default = name or "$tool.is"
        elif opening.startswith("export { }"):
            edits.append((first.start, others[1].end, ";"))
            listed = " ".join(token.text for token in statement.tokens if token.depth)
            for local, alias in re.findall(rf"({NAME})(?: as ({NAME}))?", listed):
                exported.add(local)
                default = local if alias == "default" else default
        elif first.text == "export":
            edits.append((first.start, first.end, ";"))
            exported.add(name)
        elif opening.startswith(("module . exports", "exports .")):
            default = default or "module.exports"
        elif not default and ANONYMOUS_FUNCTION.match(opening) and _stands_alone(statement, found):
            edits.append((first.start, first.start, ";$tool.is = "))
            default = "$tool.is"
        if default != before and "." in default:
            declared[default] = statement
    declared.pop("", None)
    exported &= declared.keys()
    tool = default or (exported.pop() if len(exported) == 1 else _entry_point(exported or {*declared}, found))
    if not tool and any(_variables(statement) & {"module", "exports"} for statement in found):
        tool = "module.exports"
    # As a field, the function stays anonymous in stacks.
    source = f"(module, exports, $tool = {{}}) => async () => {{{_edited(code, edits)}\n;return {tool}}}"
    return Program(source, _modules(found), bool(tool), _first_parameter(declared.get(tool, Statement())))


def script_source(code: str) -> str:
    return _edited(code, _imports(statements(code))) if "import" in code else code


def _first_parameter(statement: Statement) -> str:
    found = re.search(rf"\( ({NAME})?|({NAME}) =>", " ".join(token.text for token in statement.tokens[:12]))
    return (found[1] or found[2] or "") if found else ""


def _stands_alone(statement: Statement, found: list[Statement]) -> bool:
    """Brackets on a line of their own may belong to the line above, unless nothing follows them."""
    return statement is found[-1] or bool(statement.opening.strip("() ;"))


def _entry_point(functions: set[str], found: list[Statement]) -> str:
    """The function that no other statement uses. Where that leaves a doubt, there is none."""
    users = [statement for statement in found if not statement.opening.startswith("export {")]
    mentions = Counter(name for statement in users for name in _variables(statement))
    unused = [name for name in functions & USUAL_NAMES or functions if mentions[name] == 1]
    return unused[0] if len(unused) == 1 else ""


def _variables(statement: Statement) -> set[str]:
    texts = ["", "", *(token.text for token in statement.tokens)]
    return {text for at, text in enumerate(texts[2:]) if texts[at + 1] != "." or texts[at] == "."}


def _imports(found: list[Statement]) -> list[tuple[int, int, str]]:
    """Each `import` becomes a `require`."""
    edits = [
        (token.start, token.end, "require")
        for statement in found
        for before, token in pairwise(statement.tokens)
        if (before.text, token.text) == ("await", "import")
    ]
    for statement in filter(_is_import, found):
        texts = [token.text for token in statement.tokens]
        if (at := next((at for at, text in enumerate(texts) if text[0] in "\"'"), None)) is not None:
            clause = " ".join(texts[1 : at - 1]).replace("* as ", "").replace(" as ", ": ")
            bindings = re.findall(rf"\{{[^{{}}]*\}}|{NAME}", clause)
            required = "".join(f"const {binding} = require({texts[at]});" for binding in bindings)
            edits.append((statement.tokens[0].start, statement.tokens[at].end, required))
    return edits


def _is_import(statement: Statement) -> bool:
    return bool(re.match(r"import [^(.]", statement.opening))


def _modules(found: list[Statement]) -> list[str]:
    names = []
    for statement in found:
        texts = ["", "", *(token.text for token in statement.tokens)]
        is_import = _is_import(statement)
        for at, text in enumerate(texts[2:]):
            if text[0] in "\"'" and (is_import or texts[at : at + 2] in (["require", "("], ["import", "("])):
                names.append(text[1:-1])
                is_import = False
    return names


def _edited(code: str, edits: list[tuple[int, int, str]]) -> str:
    pieces, at = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [code[at:start], replacement, "\n" * code.count("\n", start, end)]
        at = end
    return re.sub(r"\A#!", "//", "".join([*pieces, code[at:]]))
