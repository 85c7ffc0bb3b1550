import hashlib
import json
import socket
import time
from contextlib import ExitStack

import pytest

from tests.fourfold.strain.support import scene_with
from tests.support.server import eventually

pytestmark = [pytest.mark.slow, pytest.mark.each_database]

PARTS = 12  # More than the kernel buffers for one connection.
EXPORT = f"""
import json
from evidence.models import Export, ExportPart
from policies.models import Person

sam = Person.objects.get(username="sam")
export = Export.objects.create(person=sam, filters={{}}, state=Export.State.READY, size={PARTS} * 2**20)
ExportPart.objects.bulk_create(ExportPart(export=export, data=bytes([n]) * 2**20) for n in range({PARTS}))
from django.urls import reverse
print(json.dumps(reverse("evidence:download", args=[export.pk])))
"""


def start_download(scene, path):
    client = scene.send(f"GET {path}", {"Cookie": scene.cookie})
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
    assert client.recv(12) == b"HTTP/1.1 200"
    return client


def is_reset(client):
    try:
        client.sendall(b"\r\n")  # HTTP allows empty lines between calls.
    except OSError:
        return True


def test_downloads_that_stop_reading_hold_no_thread_and_are_dropped_in_the_end():
    with scene_with(env={"FOURFOLD_SLOW_CLIENT_SECONDS": "600"}) as scene:
        path = json.loads(scene.server.python(EXPORT))
        with ExitStack() as stack:
            for _ in range(6):
                stack.enter_context(start_download(scene, path))
            assert scene.page("/").status_code == 200
            whole = b"".join(bytes([number]) * 2**20 for number in range(PARTS))
            assert hashlib.sha256(scene.page(path).content).digest() == hashlib.sha256(whole).digest()

        scene.server.env["FOURFOLD_SLOW_CLIENT_SECONDS"] = "2"
        scene.server.restart()
        with start_download(scene, path) as client:
            assert eventually(lambda: is_reset(client))
        assert "Traceback" not in scene.server.log


def test_a_slow_download_that_keeps_reading_outlasts_the_time_limit():
    with scene_with(env={"FOURFOLD_SLOW_CLIENT_SECONDS": "4"}) as scene:
        path = json.loads(scene.server.python(EXPORT))
        with start_download(scene, path) as client, client.makefile("rb") as answer:
            while answer.readline() != b"\r\n":
                pass
            for _ in range(64):
                answer.read(2**14)
                time.sleep(0.1)
            assert len(answer.read((PARTS - 1) * 2**20)) == (PARTS - 1) * 2**20
