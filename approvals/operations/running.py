"""Does a job, and always says how it went."""

import logging

from fourfold.base.messages import Message, gettext_noop
from policies.engine.model import Action
from policies.engine.tiers import Tier

from .deadlines import within
from .kinds import driver_for
from .kinds.base import Job
from .outcomes import Effect, Ending, Overdue, Trouble
from .reading import lane_of

logger = logging.getLogger(__name__)


def perform(action: Action, job: Job) -> Effect:
    """Never call it inside a transaction."""
    operation = action.operation
    try:
        driver = driver_for(operation, read_only=action.tier is Tier.OBSERVE)
        return within(operation.timeout, lane_of(operation), lambda: driver.perform(job))
    except Overdue as trouble:
        return Effect(Ending.UNKNOWN, trouble.message)
    except Trouble as trouble:
        return Effect(Ending.NOT_EXECUTED, trouble.message)
    except Exception as error:
        # No traceback: an exception's text may quote a secret.
        logger.error("%s ended with an unexpected %s.", action.id, type(error).__name__)
        return Effect(
            Ending.UNKNOWN, Message(gettext_noop("It ended with %(cause)s."), {"cause": type(error).__name__})
        )
