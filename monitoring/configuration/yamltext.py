"""YAML for people to read, which Hive's own loader reads back exactly."""

import re

import yaml

from hive.common import jsontext
from hive.common.jsontext import JSONObject

# PyYAML quotes what YAML 1.1 would take for a number. Version 1.2 has more, such as 1e3.
LIKE_A_NUMBER = re.compile(r"[-+.\d][-+.\deE]*")
OTHER_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    quoted = LIKE_A_NUMBER.fullmatch(text) or OTHER_LINE_BREAKS.search(text)
    style = '"' if quoted else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def dump(document: JSONObject, comments: list[str]) -> str:
    try:
        text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
    except UnicodeEncodeError:  # Half of a surrogate pair, which only JSON can spell.
        return jsontext.pretty(document)
    printable = ("".join(c if c.isprintable() else " " for c in comment) for comment in comments)
    return "".join(f"# {comment}\n" for comment in printable) + text
