"""What a person can do with a request."""

from enum import StrEnum


class Ability(StrEnum):
    READ = "read"
    DECIDE = "decide"
    WITHDRAW = "withdraw"
    ESCALATE = "escalate"
    CANCEL = "cancel"
    LIFT_BLOCK = "lift_block"
    RESOLVE = "resolve"
    REVEAL = "reveal"
    UNDO = "undo"
