from approvals.models.decisions import Decision
from approvals.models.outbox import Notice, Topic
from approvals.models.requests import Request, RequestTarget

__all__ = ["Decision", "Notice", "Request", "RequestTarget", "Topic"]
