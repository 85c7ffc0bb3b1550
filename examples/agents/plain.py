"""Guard a function, with no framework: python plain.py ORDER_ID"""

import logging
import sys

import shop

from fourfold_client import Fourfold, Refused, context

fourfold = Fourfold()


@fourfold.guard(state=shop.get_order)
def cancel_order(order_id: str, reason: str) -> str:
    return shop.cancel_order(order_id, reason)


def support(requester: str, order_id: str) -> str:
    try:
        with context(requester=requester, workflow="support"):
            return cancel_order(order_id, "ordered by mistake")
    except Refused as refusal:
        return str(refusal)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("fourfold_client").setLevel(logging.INFO)  # Prints the address of the review page.
    print(support("ana", sys.argv[1]))
