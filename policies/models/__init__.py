from policies.models.agents import Agent, AgentKey, Pause
from policies.models.people import Delegation, Membership, Person, Role
from policies.models.versions import Policy, PolicyVersion

__all__ = ["Agent", "AgentKey", "Delegation", "Membership", "Pause", "Person", "Policy", "PolicyVersion", "Role"]
