from django.http import HttpRequest
from ninja.security import HttpBearer

from agents.access import Access, access_of_key
from hive.common.api import bearer_token


class AgentRequest(HttpRequest):
    auth: Access


class AgentKeyAuth(HttpBearer):
    def __call__(self, request: HttpRequest) -> Access:
        return self.authenticate(request, bearer_token(request))

    def authenticate(self, request: HttpRequest, token: str) -> Access:
        return access_of_key(token)
