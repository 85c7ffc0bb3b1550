from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from audit.admin.base import TrailAdmin, number
from audit.models import Checkpoint


@admin.register(Checkpoint)
class CheckpointAdmin(TrailAdmin):
    list_display = ("size", "at", "root", "key_id")
    list_filter = ("at",)
    search_fields = ("note",)
    search_help_text = _("A number of events finds the first checkpoint that covers them. Or give part of a root.")
    fields = readonly_fields = ("size", "at", "key", "signed_note")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Checkpoint], search_term: str
    ) -> tuple[QuerySet[Checkpoint], bool]:
        if (size := number(search_term)) is None:
            return super().get_search_results(request, queryset, search_term)
        return queryset.filter(
            pk__in=Checkpoint.objects.filter(size__gte=size).order_by("size").values("pk")[:1]
        ), False

    @admin.display(description=_("root"))
    def root(self, checkpoint: Checkpoint) -> str:
        return format_html("<code>{}</code>", "".join(checkpoint.note.splitlines()[2:3]))

    @admin.display(description=_("key"))
    def key_id(self, checkpoint: Checkpoint) -> str:
        return "+".join(checkpoint.key.split("+")[:2])

    @admin.display(description=_("signed note"))
    def signed_note(self, checkpoint: Checkpoint) -> str:
        return format_html("<pre>{}</pre>", checkpoint.note)
