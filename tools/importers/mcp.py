"""The tools of an MCP server."""

from itertools import islice

from hive.common.errors import Invalid
from hive.common.jsontext import JSON, JSONObject
from hive.common.validation import storable
from tools.deadlines import Deadline
from tools.importers.found import Candidate, Found, check_count
from tools.importers.names import host_slug, notes_on, rename_parameters, safe_name
from tools.importers.secrets import SecretNames
from tools.kinds.mcp.client import Client
from tools.limits import MAX_IMPORT_OPERATIONS
from tools.outbound.addresses import AddressPolicy
from tools.outbound.http import Request, send
from tools.outbound.urls import escape_unsafe, parse_url
from tools.schemas.walking import subschemas
from tools.templating import placeholder

DEFAULT_DIALECT = "https://json-schema.org/draft/2020-12/schema"  # MCP's, where Hive's is Draft 7.
LATER_KEYWORDS = {
    "prefixItems",
    "dependentRequired",
    "dependentSchemas",
    "unevaluatedProperties",
    "unevaluatedItems",
}


def family_of(url: str) -> str:
    target = parse_url(url)
    return f"mcp:{target.origin.authority}{target.path.partition('?')[0].rstrip('/')}"


def read_mcp_server(
    request: Request, token: str, names: SecretNames, network: AddressPolicy, deadline: Deadline
) -> Found:
    """It only lists the tools, and calls none."""
    client = Client(
        request, lambda sent, on_events: send(sent, network=network, deadline=deadline, on_events=on_events)
    )
    listed = list(islice(client.tools(client.connect()), MAX_IMPORT_OPERATIONS + 1))
    check_count(len(listed))
    if not listed:
        raise Invalid("This MCP server offers no tools, so there is nothing to import.")
    target = parse_url(request.url)
    host, prefix = target.origin.authority, host_slug(target.origin.host)
    url = f"{target.origin.scheme}://{host}{escape_unsafe(target.path)}"
    if target.authorization or "?" in target.path:  # Hosted servers put the credential in the address.
        url = placeholder(names.name(f"{prefix}_mcp_url", host, value=request.url))
    auth = (
        {"type": "bearer", "token_secret": names.name(f"{prefix}_mcp_token", host, value=token)}
        if token
        else None
    )
    shared = {"kind": "mcp", "auth": auth, "namespace": prefix}
    candidates = [_candidate(tool, url, family_of(request.url), shared) for tool in listed]
    return Found("mcp", f"MCP server at {host}", candidates, prefix)


def _candidate(tool: JSON, url: str, family: str, shared: JSONObject) -> Candidate:
    if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
        return Candidate({"name": "unnamed"}, skip="The server listed a tool without a name.")
    hints = tool["annotations"] if isinstance(tool.get("annotations"), dict) else {}
    config: JSONObject = {"url": url, "tool": tool["name"]}
    if hints.get("readOnlyHint") is True:
        config["read_only"] = True
    elif hints.get("destructiveHint") is True:
        config["destructive"] = True
    schema = _in_dialect(tool.get("inputSchema") or {"type": "object", "properties": {}})
    if renamed := rename_parameters(schema):
        config["argument_names"] = {new: old for old, new in renamed.items()}
    if headers := _mirrored_headers(schema):
        config["headers"] = headers
    fields = shared | {
        "name": safe_name(tool["name"]),
        "display_name": storable(str(tool.get("title") or hints.get("title") or ""))[:200],
        "description": storable(str(tool.get("description") or "")),
        "input_schema": schema,
        "output_schema": _in_dialect(tool.get("outputSchema")),
        "config": config,
    }
    return Candidate(fields, f"{family} {tool['name']}", tool["name"][:200], notes=notes_on(renamed))


def _in_dialect(schema: JSON) -> JSON:
    if any(part.keys() & LATER_KEYWORDS for part in subschemas(schema)):
        return {"$schema": DEFAULT_DIALECT} | schema
    return schema


def _mirrored_headers(schema: JSON, within: str = "") -> dict[str, str]:
    """A server may ask for some arguments to be repeated in headers, for its gateway to route by."""
    headers = {}
    properties = schema.get("properties") if isinstance(schema, dict) else None
    for name, part in properties.items() if isinstance(properties, dict) else ():
        # The server names these, and must not get to name anything but an argument.
        is_argument = name == safe_name(name) and (within or name not in ("context", "agent", "vars"))
        if is_argument and isinstance(part, dict):
            if header := part.pop("x-mcp-header", None):
                headers[f"Mcp-Param-{header}"] = placeholder(within + name)
            headers |= _mirrored_headers(part, f"{within}{name}.")
    return headers
