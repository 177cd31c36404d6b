from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models

from hive.common.fields import JSONTextField


class Role(models.TextChoices):
    VIEWER = "viewer"
    MEMBER = "member"
    ADMIN = "admin"
    OWNER = "owner"


ROLE_RANK = {role: rank for rank, role in enumerate(Role.values)}


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    is_active = models.BooleanField(default=True)
    # Who alone may open private addresses to a workspace: the first user, until a command names another.
    is_operator = models.BooleanField(default=False)
    # The address was confirmed by mail or by single sign-on.
    email_confirmed = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "email"


class Workspace(models.Model):
    name = models.CharField(max_length=100)
    slug = models.SlugField(max_length=100, unique=True)
    private_hosts = JSONTextField(default=list)
    # Raised by every change, which is how each process knows that its cache is stale.
    revision = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)


class Membership(models.Model):
    """A person in a workspace. Every operation takes one as `by`."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)
    vouched_for = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "user"], name="one_membership")]

    def at_least(self, role: str) -> bool:
        return ROLE_RANK[self.role] >= ROLE_RANK[role]

    @property
    def is_admin(self) -> bool:
        return self.at_least(Role.ADMIN)

    @property
    def can_write(self) -> bool:
        return self.at_least(Role.MEMBER)

    @property
    def verified(self) -> bool:
        return self.vouched_for or self.user.email_confirmed


class ApiToken(models.Model):
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=20)
    created_at = models.DateTimeField(auto_now_add=True)


class Invitation(models.Model):
    """It stands on its sender's membership, and so ends with that."""

    sender = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    email = models.EmailField()
    role = models.CharField(max_length=10, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class AuditEvent(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    actor = models.EmailField()
    action = models.CharField(max_length=40)
    target = models.CharField(max_length=300)
    note = models.TextField(blank=True)
    # Set when the event is about a private tool: its note is then for that person alone.
    private_to = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["workspace", "-id"], name="audit_by_workspace")]

    def note_for(self, reader: Membership) -> str:
        return self.note if self.private_to_id in (None, reader.user_id) else ""
