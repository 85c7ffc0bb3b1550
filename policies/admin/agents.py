from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from audit.actors import Actor
from policies import services
from policies.admin.base import ServiceAdmin, ServiceForm, actor
from policies.admin.keys import show_keys
from policies.models import Agent, Pause
from policies.services.pauses import known_actions


@admin.register(Agent)
class AgentAdmin(ServiceAdmin):
    list_display = ("name", "policy", "state", "working_keys")
    list_filter = ("is_active", "policy")
    search_fields = ("name", "description")
    actions = ("pause", "resume")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Agent]:
        return super().get_queryset(request).prefetch_related("keys")

    def get_fields(self, request: HttpRequest, obj: Agent | None = None) -> Any:
        return ("name", "policy", "description", *(("is_active", "state", "working_keys") if obj else ()))

    def get_readonly_fields(self, request: HttpRequest, obj: Agent | None = None) -> tuple[str, ...]:
        return ("name", "state", "working_keys") if obj else ()

    def create(self, request: HttpRequest, values: dict[str, Any]) -> Agent:
        who = actor(request)
        agent = services.create_agent(values["name"], values["policy"].pk, description=values["description"], actor=who)
        issued = services.issue_key(agent, actor=who)
        self.afterwards(request, lambda: show_keys(self, request, [issued]))
        return agent

    def update(self, request: HttpRequest, row: Agent, values: dict[str, Any]) -> None:
        changes = {
            "policy_id": values["policy"].pk,
            "description": values["description"],
            "active": values["is_active"],
        }
        services.update_agent(row, actor=actor(request), **changes)

    def subject(self, row: Agent) -> str:
        return f"agent:{row.pk}"

    def buttons(self, row: Agent) -> list[str]:
        return ["resume" if row.pause_set.filter(action="").exists() else "pause"]

    @admin.display(description=_("status"))
    def state(self, agent: Agent) -> str:
        if not agent.is_active:
            return gettext("Inactive")
        pauses = Pause.objects.filter(agent=agent) | Pause.objects.filter(agent=None)
        paused = set(pauses.values_list("action", flat=True))
        if "" in paused:
            return gettext("Paused")
        return (
            gettext("Paused for %(actions)s") % {"actions": ", ".join(sorted(paused))} if paused else gettext("Running")
        )

    @admin.display(description=_("working keys"))
    def working_keys(self, agent: Agent) -> str:
        working = [key for key in agent.keys.all() if key.works_at(timezone.now())]
        links = ((reverse("admin:policies_agentkey_change", args=[key.pk]), key) for key in working)
        return format_html(
            '{} <a class="addlink" href="{}?agent={}">{}</a>',
            format_html_join(" ", '<a class="tag" href="{}">{}</a>', links),
            reverse("admin:policies_agentkey_add"),
            agent.pk,
            gettext("Issue a key"),
        )

    @admin.action(description=_("Pause"))
    def pause(self, request: HttpRequest, agents: QuerySet[Agent]) -> None:
        self.for_each(request, agents, services.pause, gettext("Paused: %(names)s."))

    @admin.action(description=_("Resume"))
    def resume(self, request: HttpRequest, agents: QuerySet[Agent]) -> None:
        self.for_each(request, agents, services.resume, gettext("No longer paused by name: %(names)s."))


class PauseForm(ServiceForm):
    agent = forms.ModelChoiceField(Agent.objects.all(), label=_("Agent"), required=False, empty_label=_("Every agent"))
    action = forms.ChoiceField(
        label=_("Action"),
        required=False,
        choices=lambda: [("", _("Every action")), *((action, action) for action in known_actions())],
        help_text=_("New proposals are denied, and approved requests cannot be claimed. Deadlines keep running."),
    )


@admin.register(Pause)
class PauseAdmin(ServiceAdmin):
    form = PauseForm
    fields = ("agent", "action", "reason")
    list_display = ("__str__", "started_at", "reason")
    list_select_related = ("agent",)
    actions = ("resume",)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def create(self, request: HttpRequest, values: dict[str, Any]) -> Pause:
        return services.pause(**values, actor=actor(request))

    def subject(self, row: Pause) -> str:
        return f"agent:{row.agent_id}" if row.agent_id else ""

    def buttons(self, row: Pause) -> list[str]:
        return ["resume"]

    @admin.action(description=_("Resume"))
    def resume(self, request: HttpRequest, pauses: QuerySet[Pause]) -> None:
        def end(pause: Pause, actor: Actor) -> None:
            services.resume(pause.agent, pause.action, actor=actor)

        self.for_each(request, pauses, end, gettext("Resumed: %(names)s."))
