"""Every change to policies and the directory, each with its event in the same transaction."""

from audit.actors import operator
from policies.services.actors import actor_for
from policies.services.agents import create_agent, find_agent, update_agent
from policies.services.cover import delegate, end_delegation
from policies.services.keys import issue_key, revoke_key, rotate_key, update_key
from policies.services.pauses import pause, resume
from policies.services.people import create_person, find_person, remove_person, set_password, update_person
from policies.services.roles import (
    change_roles,
    create_role,
    describe_role,
    members_by_role,
    remove_role,
    set_members,
    set_roles,
)
from policies.services.versions import Loaded, load_policy

__all__ = [
    "Loaded",
    "actor_for",
    "change_roles",
    "create_agent",
    "create_person",
    "create_role",
    "delegate",
    "describe_role",
    "end_delegation",
    "find_agent",
    "find_person",
    "issue_key",
    "load_policy",
    "members_by_role",
    "operator",
    "pause",
    "remove_person",
    "remove_role",
    "resume",
    "revoke_key",
    "rotate_key",
    "set_members",
    "set_password",
    "set_roles",
    "update_agent",
    "update_key",
    "update_person",
]
