from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from hive.workspaces.pages import MemberRequest, member_view
from tools.definitions import scope_of
from tools.models import Tool
from tools.permissions import may_edit


@require_POST
@member_view
def database_test(request: MemberRequest) -> HttpResponse:
    from tools.kinds.database.form import DatabaseForm
    from tools.kinds.database.probe import probe

    by = request.member
    data = request.POST.dict() | {"mode": "own", "query": ""}
    form = DatabaseForm(data, draft={}, scope=scope_of(by))
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        tool = Tool.objects.visible_to(by).filter(name=request.GET.get("tool", "")).first()
        tool = tool if tool and may_edit(by, tool) else None
        execution, tables = probe(form.connection(), by=by, tool=tool, tables="tables" in request.GET)
        data["tables"] = tables
        context |= {"execution": execution, "tables": tables}
    return render(request, "tools/kinds/database_test.html", context)
