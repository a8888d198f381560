"""Threads fork while others wait for the compiler."""
import os
import warnings
from _thread import allocate_lock, start_new_thread

warnings.simplefilter("ignore", DeprecationWarning)
codes = []


def triple(number):
    return number * 3 % 7


def fork_often(number, done):
    for turn in range(2):
        fresh = eval(f"lambda n: sum(i * {number} + {turn} for i in range(n))")
        for size in range(6):
            fresh(size)
        if not (child := os.fork()):
            os._exit(eval("lambda n: triple(n)")(number))
        codes.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    done.release()


print([triple(number) for number in range(9)], flush=True)
locks = [allocate_lock() for _ in range(4)]
for number, lock in enumerate(locks):
    lock.acquire()
    start_new_thread(fork_often, (number, lock))
for lock in locks:
    lock.acquire()
print(sorted(codes))
