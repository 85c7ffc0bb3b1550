"""What one person said of one request."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from approvals.models.fields import JSONText
from approvals.models.requests import Request
from policies.models import Person


class Decision(models.Model):
    request = models.ForeignKey(Request, models.CASCADE, related_name="decisions")
    person = models.ForeignKey(Person, models.SET_NULL, null=True, db_index=False, related_name="+")
    person_name = models.TextField(_("reviewer"))
    verdict = models.CharField(_("verdict"), max_length=16)
    comment = models.TextField(_("comment"), blank=True)
    grants = JSONText(default=list)  # Their authority: [role, id of its holder]. Empty when the requester confirms.
    revealed = models.BooleanField(_("saw sensitive values"), default=False)
    opened_at = models.DateTimeField(null=True)
    at = models.DateTimeField(_("decided"))
    withdrawn_at = models.DateTimeField(_("withdrawn"), null=True)

    class Meta:
        verbose_name = _("decision")
        verbose_name_plural = _("decisions")
        constraints = [
            models.UniqueConstraint(
                fields=["request", "person"],
                condition=models.Q(withdrawn_at__isnull=True),
                name="one_decision_per_person",
            )
        ]
        indexes = [models.Index(fields=["person", "at"], name="decision_by_person")]

    def __str__(self) -> str:
        return f"{self.person_name}: {self.verdict}"
