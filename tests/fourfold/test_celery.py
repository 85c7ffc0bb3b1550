import threading

import pytest

from fourfold.celery import QUEUES, app, schedule
from fourfold.settings import processes


def queue_of(job):
    return app.amqp.router.route(dict(job["options"]), job["task"])["queue"].name


def test_every_periodic_job_is_a_real_task_whose_messages_expire():
    app.loader.import_default_modules()
    for job in schedule().values():
        assert job["task"] in app.tasks
        assert job["options"]["expires"] >= 60  # A worker whose clock is ahead of beat's still takes it.
        assert queue_of(job) in QUEUES


def test_the_clock_queue_has_a_thread_for_each_of_its_jobs():
    jobs = [job["task"] for job in schedule().values() if queue_of(job) == "clock"]
    assert "audit.tasks.seal" in jobs
    assert any(task.startswith("approvals.tasks.") for task in jobs)
    assert len(jobs) <= processes.WORKER_THREADS


@pytest.mark.parametrize(("job", "runs"), [("sweep", 1), (None, 2)])
def test_a_periodic_job_does_not_overlap_itself_but_other_tasks_may(job, runs):
    entered, leave, calls = threading.Event(), threading.Event(), []

    @app.task(name=f"tests.slow-{job}", shared=False)
    def slow(hold):
        calls.append(hold)
        entered.set()
        if hold:
            leave.wait(60)

    def deliver(hold):
        slow.push_request(job=job, called_directly=False)
        slow(hold)

    first = threading.Thread(target=deliver, args=(True,))
    first.start()
    entered.wait(60)
    second = threading.Thread(target=deliver, args=(False,))
    second.start()
    second.join()
    leave.set()
    first.join()
    assert len(calls) == runs
