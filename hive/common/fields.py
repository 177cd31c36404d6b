from typing import Any

from django.db import models

from hive.common import jsontext


class JSONTextField(models.Field):
    """JSON stored as text. PostgreSQL's jsonb would reorder a schema's properties and refuse \\u0000."""

    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return None if value is None else jsontext.loads_own(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else jsontext.dumps(value)

    def value_to_string(self, obj: models.Model) -> Any:
        return self.value_from_object(obj)
