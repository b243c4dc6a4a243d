"""A job in another thread ends as it would have in this one."""

import asyncio
import threading

import pytest

from context_rot.core.tasks import in_thread, run, together


def test_a_job_that_blocks_its_thread_holds_up_no_other():
    meeting = threading.Barrier(2, timeout=60)

    async def meet():
        return meeting.wait()

    assert sorted(run(together([in_thread(meet()), in_thread(meet())]))) == [0, 1]


@pytest.mark.parametrize("tidying_fails", [False, True])
def test_a_failure_is_raised_once_the_other_job_has_tidied_up(tidying_fails):
    started, events = threading.Event(), []

    async def endless():
        try:
            started.set()
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.05)
            events.append("tidied")
            if tidying_fails:
                raise OSError

    async def failing():
        started.wait()
        raise LookupError

    async def both():
        with pytest.raises(LookupError):
            await together([in_thread(endless()), in_thread(failing())])
        events.append("raised")

    run(both())
    assert events == ["tidied", "raised"]
