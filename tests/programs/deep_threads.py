"""Deep recursion on a small stack, after a thread with a large one has run compiled code in between."""
import sys
import threading
import time


def down(n):
    return down(n - 1) + 1 if n else 0


def pause_then_descend(depth, pause):
    time.sleep(pause)
    return down(depth)


sys.setrecursionlimit(100_000)
for _ in range(30):
    pause_then_descend(10, 0)
threading.stack_size(256 * 1024)
thread = threading.Thread(target=lambda: print(pause_then_descend(50_000, 0.05)))
thread.start()
while thread.is_alive():
    pause_then_descend(10, 0)
