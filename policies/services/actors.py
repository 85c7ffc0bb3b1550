"""Who is making a change."""

from audit.actors import Actor, ActorKind
from policies.models import Person


def actor_for(person: Person) -> Actor:
    roles = tuple(sorted(person.roles.values_list("name", flat=True)))
    return Actor(ActorKind.PERSON, str(person.pk), person.username, roles, person.department)
