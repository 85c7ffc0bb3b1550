"""People, the roles that they hold, and who covers for whom."""

import unicodedata
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


def fold(name: str) -> str:
    """The form in which names are compared. The databases disagree on letter case beyond ASCII."""
    return unicodedata.normalize("NFKC", name).casefold()


class FoldedUsername(models.TextField):  # type: ignore[type-arg]
    def pre_save(self, model_instance: Any, add: bool) -> str:
        setattr(model_instance, self.attname, folded := fold(model_instance.username))
        return folded


class Role(models.Model):
    name = models.CharField(_("name"), max_length=200, unique=True)
    description = models.TextField(_("description"), blank=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("role")
        verbose_name_plural = _("roles")

    def __str__(self) -> str:
        return self.name


class Person(AbstractUser):
    """A person or a service account. `is_staff` marks an administrator."""

    folded_name = FoldedUsername(unique=True, editable=False)
    department = models.CharField(_("department"), max_length=200, blank=True)
    is_auditor = models.BooleanField(_("auditor"), default=False)
    is_service = models.BooleanField(_("service account"), default=False)
    roles = models.ManyToManyField(Role, through="Membership", related_name="members", verbose_name=_("roles"))

    class Meta:
        ordering = ["folded_name"]
        verbose_name = _("person")
        verbose_name_plural = _("people")


class Membership(models.Model):
    person = models.ForeignKey(Person, models.CASCADE, related_name="memberships")
    role = models.ForeignKey(Role, models.PROTECT, related_name="memberships")
    granted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "role"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.person}: {self.role}"


class Delegation(models.Model):
    """Holiday cover. It counts only while the giver holds the role in their own right, so it cannot be passed on."""

    role = models.ForeignKey(Role, models.CASCADE, related_name="delegations", verbose_name=_("role"))
    giver = models.ForeignKey(Person, models.CASCADE, related_name="cover_given", verbose_name=_("away"))
    receiver = models.ForeignKey(Person, models.CASCADE, related_name="cover_received", verbose_name=_("covered by"))
    starts_at = models.DateTimeField(_("from"))
    ends_at = models.DateTimeField(_("until"))
    revoked_at = models.DateTimeField(_("ended early"), null=True, blank=True)

    class Meta:
        verbose_name = _("cover")
        verbose_name_plural = _("cover")

    def __str__(self) -> str:
        return f"{self.role}: {self.giver} → {self.receiver}"
