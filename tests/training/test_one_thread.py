from threadpoolctl import threadpool_info, threadpool_limits

import txscore_core.studies.steps  # noqa: F401  # Loads the libraries to limit.
from txscore_core.training.threads import one_thread


def most_blas_threads():
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_the_limit_holds_until_the_last_of_overlapping_steps_ends():
    first, second = one_thread(), one_thread()
    with threadpool_limits(2):
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert most_blas_threads() == 1
        assert most_blas_threads() == 2
