import threading

import pytest
from joblib import parallel_config

from approx_lib.core.work import map_threads, n_threads


@pytest.mark.parametrize("configured, n_jobs, expected", [(2, None, 2), (12, 2, 2), (3, 1, 1)])
def test_the_number_of_threads(configured, n_jobs, expected):
    meeting = threading.Barrier(expected, timeout=60)  # It opens only for that many at once.

    def meet(_):
        meeting.wait()
        return threading.get_ident()

    with parallel_config(n_jobs=configured):
        assert len(set(map_threads(meet, range(12), n_jobs))) == expected


def test_one_thread_unless_asked():
    assert n_threads(None) == 1
