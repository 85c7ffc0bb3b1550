import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

# A garbage collection in the middle of one parse lets another thread start its own.
TWO_PARSES = """
import ast, gc, threading
from fourfold.cli import set_up_django

def let_another_thread_parse(phase, info):
    other = threading.Thread(target=ast.parse, args=["x"])
    other.start()
    other.join(0.05)

set_up_django()
gc.callbacks.append(let_another_thread_parse)
try:
    print(len(ast.parse("x = [1];" * 500).body))
finally:
    gc.callbacks.clear()
"""


def test_two_threads_can_parse_python_at_once():
    done = subprocess.run([sys.executable, "-c", TWO_PARSES], capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("500\n", "")
