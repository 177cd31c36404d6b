from django.http import HttpResponse
from ninja import Query, Router

from hive.common import jsontext
from hive.common.api import Paging, documented, encoded_response, json_response, list_schema
from hive.workspaces.api_auth import ApiRequest
from monitoring.log.filters import Filters
from monitoring.log.scanning import Selection, find_execution, load
from tools.execution.presenting import EXECUTION_SCHEMA, present_to_operator

router = Router(tags=["Executions"])
SEARCH_SECONDS = 5
MAX_PAGE_CHARACTERS = 16_000_000


@router.get("/executions", **documented(returns=list_schema(EXECUTION_SCHEMA)))
def list_executions(request: ApiRequest, filters: Query[Filters], paging: Query[Paging]) -> HttpResponse:
    """Newest first. A long search or large results can make a page short: go on until `next` is null."""
    found = Selection(filters, request.auth).scan(paging.limit, paging.cursor, seconds=SEARCH_SECONDS)
    items, size, cursor = [], 0, found.cursor
    for execution in load(found.ids):
        items.append(jsontext.dumps(present_to_operator(execution)))
        if (size := size + len(items[-1])) > MAX_PAGE_CHARACTERS:
            cursor = execution.id
            break
    return encoded_response(f'{{"items":[{",".join(items)}],"next":{jsontext.dumps(cursor)}}}')


@router.get("/executions/{execution_id}", **documented(returns=EXECUTION_SCHEMA))
def get_execution(request: ApiRequest, execution_id: str) -> HttpResponse:
    """With `detail`: the redacted request and reply, and the console's output."""
    return json_response(present_to_operator(find_execution(execution_id, request.auth)))
