import threading
import time

from gitmem.worker.job import Job


def test_an_edit_wakes_a_job_that_sleeps_after_a_failure():
    done = threading.Event()
    job = Job(done.set)
    job.ask(30)
    time.sleep(0.02)  # Its thread is asleep by now.
    job.ask(0.01, postpone=True)
    assert done.wait(5)


def test_an_edit_does_not_put_off_what_a_caller_waits_for():
    runs, has_begun, may_end = [], threading.Event(), threading.Event()

    def work():
        runs.append(time.monotonic())
        has_begun.set()
        may_end.wait(5)

    job = Job(work)
    job.ask()
    assert has_begun.wait(5)
    job.ask()
    job.ask(20, postpone=True)
    may_end.set()
    job.wait(time.monotonic() + 5)
    assert len(runs) == 2
