"""Test an agent with no server: FOURFOLD_URL=http://127.0.0.1 FOURFOLD_KEY=unused pytest test_plain.py"""

from pathlib import Path

import plain
import pytest
import shop

from fourfold_client.testing import FakeServer


@pytest.fixture(autouse=True)
def empty_shop(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def test_an_approved_order_is_cancelled() -> None:
    with FakeServer(plain.fourfold) as server:
        server.approve("cancel_order")
        plain.support("ana", "17")
    assert shop.get_order("17") == {"status": "cancelled"}
    assert server.requests[0].arguments == {"order_id": "17", "reason": "ordered by mistake"}


def test_a_rejection_is_passed_on() -> None:
    with FakeServer(plain.fourfold) as server:
        server.reject("cancel_order", "It has shipped.")
        assert "It has shipped." in plain.support("ana", "17")
    assert shop.get_order("17") == {"status": "pending"}
