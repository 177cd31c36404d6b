from tools.models.cases import Case
from tools.models.drafts import Draft
from tools.models.executions import CallCount, Execution, RuntimeParams, Source, Status, WorkerHeartbeat
from tools.models.files import File
from tools.models.imports import Import
from tools.models.search import SearchSettings
from tools.models.secrets import Grant, Secret, Variable
from tools.models.tools import Tool, ToolVersion, Visibility

__all__ = [
    "CallCount",
    "Case",
    "Draft",
    "Execution",
    "File",
    "Grant",
    "Import",
    "RuntimeParams",
    "SearchSettings",
    "Secret",
    "Source",
    "Status",
    "Tool",
    "ToolVersion",
    "Variable",
    "Visibility",
    "WorkerHeartbeat",
]
