"""The tools that the example agents share. Each order is a file in orders/, and is pending until it is cancelled."""

from pathlib import Path
from urllib.parse import quote


def _file(order_id: str) -> Path:
    return Path("orders", quote(order_id, safe="") + ".txt")


def get_order(order_id: str) -> dict[str, str]:
    """Look up an order."""
    return {"status": _file(order_id).read_text() if _file(order_id).exists() else "pending"}


def cancel_order(order_id: str, reason: str) -> str:
    """Cancel an order and refund it."""
    _file(order_id).parent.mkdir(exist_ok=True)
    _file(order_id).write_text("cancelled")
    return f"Order {order_id} is cancelled: {reason}."


def send_email(to: str, subject: str, html: str) -> str:
    """Write to a customer."""
    with Path("outbox.txt").open("a") as outbox:
        outbox.write(f"To: {to}\nSubject: {subject}\n\n{html}\n\n")
    return f"Sent to {to}."
