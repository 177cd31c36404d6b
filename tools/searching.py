from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from hive.common import jsontext
from hive.workspaces.models import Membership
from tools.models import Tool


def search_tools(
    by: Membership, *, q: str = "", kind: str = "", tag: str = "", namespace: str = "", source: str = ""
) -> QuerySet[Tool]:
    """The tools that the member can see. Each word of `q` must be in a name, the description or a tag."""
    exact = {"current__kind": kind, "namespace": namespace, "source": source}
    tools = Tool.objects.visible_to(by).filter(**{column: value for column, value in exact.items() if value})
    tools = tools.alias(tag_text=Cast("tags", TextField()))
    if tag:
        tools = tools.filter(tag_text__contains=jsontext.dumps(tag))
    for word in q.split()[:10]:
        columns = ("name", "current__display_name", "current__description", "namespace", "tag_text")
        tools = tools.filter(
            Q(*((f"{column}__icontains", word[:200]) for column in columns), _connector=Q.OR)
        )
    return tools.select_related("current", "author")
