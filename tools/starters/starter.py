from dataclasses import dataclass, field

from hive.common import jsontext
from hive.common.ids import first_free
from hive.common.jsontext import JSONObject
from hive.workspaces.changes import changing, require_role
from hive.workspaces.models import Membership, Role
from tools import samples
from tools.files import upload_file
from tools.models import File, Secret, Tool, Visibility
from tools.permissions import may_use
from tools.samples.shop import database_file
from tools.saving import save_tool
from tools.secrets import set_secret

SAMPLE_ORIGIN = "sample:"
SAMPLE_KEY = "SAMPLE_API_KEY"
SAMPLE_DATABASE = "sample-shop.sqlite"


@dataclass(frozen=True)
class Starter:
    key: str
    title: str
    summary: str
    definition: JSONObject
    callees: list["Starter"] = field(default_factory=list)
    is_sample: bool = True  # It runs on the samples, and so works as it is.

    @property
    def arguments(self) -> JSONObject:
        """For a first test."""
        return _examples(self.definition["input_schema"])

    def fields(self, by: Membership) -> JSONObject:
        """The definition, under a name that is free.

        This adds the sample key, file or tools that it needs to the workspace, so call it on a POST.
        """
        require_role(by, Role.MEMBER, "start from a template")
        text = jsontext.dumps(self.definition)
        with changing(by.workspace_id):
            if SAMPLE_KEY in text:
                _add_sample_key(by)
            if SAMPLE_DATABASE in text:
                _add_sample_database(by)
            for callee in self.callees:
                text = text.replace(callee.definition["name"], callee.install(by).name)
        return jsontext.loads(text) | {"name": _free_name(self.definition["name"], by)}

    def install(self, by: Membership) -> Tool:
        """The workspace's copy, which is saved if there is none that the member may use."""
        origin = SAMPLE_ORIGIN + self.key
        with changing(by.workspace_id):
            for tool in Tool.objects.visible_to(by).filter(origin=origin):
                if may_use(by, tool):
                    return tool
            given = self.fields(by) | {"visibility": Visibility.SHARED.value, "tags": ["sample"]}
            return save_tool(given, by=by, origin=origin)


def sample_arguments(tool: Tool, schema: JSONObject) -> JSONObject:
    """What Run Test starts with for an installed example. Another tool's examples could do harm if run."""
    return _examples(schema) if tool.origin.startswith(SAMPLE_ORIGIN) else {}


def _examples(schema: JSONObject) -> JSONObject:
    return {
        name: parameter["examples"][0]
        for name, parameter in schema.get("properties", {}).items()
        if isinstance(parameter, dict) and parameter.get("examples")
    }


def _free_name(name: str, by: Membership) -> str:
    taken = set(
        Tool.objects.live(by.workspace_id).filter(name__startswith=name).values_list("name", flat=True)
    )
    return first_free(name, taken)


def _add_sample_key(by: Membership) -> None:
    """It shows where a real key goes. The sample service does not look at it."""
    if not Secret.objects.filter(workspace_id=by.workspace_id, name=SAMPLE_KEY).exists():
        set_secret(SAMPLE_KEY, {"value": "not-a-real-key", "hosts": [samples.HOST], "shared": True}, by=by)


def _add_sample_database(by: Membership) -> None:
    if not File.objects.filter(workspace_id=by.workspace_id, name=SAMPLE_DATABASE).exists():
        upload_file(SAMPLE_DATABASE, database_file(), by=by)
