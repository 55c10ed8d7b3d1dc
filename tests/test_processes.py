import subprocess
import sys

WAITS_FOR_EVER = """
import signal, sys, threading, time
from depthbound.processes import handle_signals

def take_the_signal():
    time.sleep(0.2)  # until the main thread waits
    signal.pthread_kill(threading.get_ident(), signal.SIGTERM)

handle_signals(lambda number, _: sys.exit(number), signal.SIGINT, signal.SIGTERM)
threading.Thread(target=take_the_signal).start()
threading.Event().wait()
"""


def test_a_signal_that_another_thread_takes_reaches_its_handler():
    ended = subprocess.run([sys.executable, "-c", WAITS_FOR_EVER], timeout=120, check=False)
    assert ended.returncode == 15
