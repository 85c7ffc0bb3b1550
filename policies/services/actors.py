"""Who is making a change."""

import getpass
from contextlib import suppress

from audit.actors import Actor, ActorKind
from policies.models import Person


def actor_for(person: Person) -> Actor:
    roles = tuple(sorted(person.roles.values_list("name", flat=True)))
    return Actor(ActorKind.PERSON, str(person.pk), person.username, roles, person.department)


def operator() -> Actor:
    """Whoever is at the server's command line. The name of their account goes into the erasable content only."""
    name = "operator"
    with suppress(KeyError, OSError):  # A container may run under a user id that has no name.
        name = getpass.getuser()
    return Actor(ActorKind.OPERATOR, "command-line", name)
