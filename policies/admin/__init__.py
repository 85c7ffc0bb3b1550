"""The directory in Django admin. No page here saves a row: each calls a service."""

from policies.admin.agents import AgentAdmin, PauseAdmin
from policies.admin.keys import KeyAdmin
from policies.admin.people import PersonAdmin
from policies.admin.roles import CoverAdmin, RoleAdmin

__all__ = ["AgentAdmin", "CoverAdmin", "KeyAdmin", "PauseAdmin", "PersonAdmin", "RoleAdmin"]
