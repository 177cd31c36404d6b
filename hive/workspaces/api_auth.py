from django.http import HttpRequest
from ninja.security import HttpBearer

from hive.workspaces.accounts import membership_of_token
from hive.workspaces.models import Membership


class ApiRequest(HttpRequest):
    auth: Membership


class MemberToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Membership | None:
        return membership_of_token(token)
