from dataclasses import dataclass, field

from hive.common.jsontext import JSONObject
from tools.kinds.base import Definition, Hints, Runner

READ_ONLY = Hints(read_only=True)


@dataclass(frozen=True)
class Builtin:
    """A tool that every workspace has. Its module names it `BUILTIN`, and imports nothing heavy."""

    name: str
    display_name: str
    description: str
    parameters: JSONObject
    run: Runner
    required: list[str] = field(default_factory=list)
    hints: Hints = READ_ONLY
    timeout_seconds: float = 30

    @property
    def definition(self) -> Definition:
        schema: JSONObject = {"type": "object", "properties": self.parameters}
        return Definition(
            name=self.name,
            kind="builtin",
            config={"name": self.name},
            input_schema=schema | ({"required": self.required} if self.required else {}),
            display_name=self.display_name,
            description=self.description,
            timeout_seconds=self.timeout_seconds,
        )
