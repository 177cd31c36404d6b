"""What running code involves in either language."""

from abc import ABC, abstractmethod
from collections.abc import Container
from typing import Any, Generic

from django.utils.module_loading import import_string

from hive.common.jsontext import JSON
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.sandbox.failures import Thrown
from tools.sandbox.host import Host
from tools.sandbox.places import Claim
from tools.sandbox.pool import H, Pool

CHECK_SECONDS = 5
LANGUAGES = {"python": "tools.sandbox.python.PYTHON", "javascript": "tools.sandbox.javascript.JAVASCRIPT"}


class Language(ABC, Generic[H]):
    pool: Pool[H]

    @abstractmethod
    def _check(self, helper: H, code: str, parameters: Container[str]) -> None: ...

    @abstractmethod
    def _run(self, helper: H, code: str, host: Host, as_script: bool) -> JSON: ...

    @abstractmethod
    def as_tool(self, code: str, parameters: Container[str]) -> str:
        """What `run` takes for a tool with this code and these parameters."""

    def problem(self, code: str, parameters: Container[str], workspace_id: int) -> str:
        """Why `code` cannot be a tool's, or nothing."""
        try:
            with self.pool.lease(Claim(workspace_id, "", 0), Deadline(CHECK_SECONDS)) as helper:
                self._check(helper, code, parameters)
        except Thrown as thrown:
            return thrown.located
        except CallError as error:
            return f"The code could not be checked. {error.message}"
        return ""

    def run(self, code: str, host: Host, *, as_script: bool = False) -> JSON:
        """The function's result, or a script's last value. Raises Thrown or CallError."""
        try:
            try:
                with self.pool.lease(host.claim, host.call.deadline) as helper:
                    return self._run_in_time(helper, code, host, as_script)
            except (Thrown, CallError):
                host.background.drop_waiting()
                raise
            finally:
                if not host.call.deadline.passed:
                    host.background.join()
        finally:
            host.state.close()

    def _run_in_time(self, helper: H, code: str, host: Host, as_script: bool) -> JSON:
        try:
            return self._run(helper, code, host, as_script)
        except (Thrown, CallError):
            if host.call.deadline.passed:  # Whatever went wrong, it followed from the interruption.
                raise host.out_of_time() from None
            raise


def language_named(name: str) -> Language[Any]:
    """An engine is loaded only by a process that runs it."""
    return import_string(LANGUAGES[name])
