import gc
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings

from simulations.data import margin

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.register_profile("explore", settings.get_profile("seeded"), derandomize=False, max_examples=2000)
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=25)
settings.load_profile("seeded")

# The tests fill a large heap. Searching it for garbage would take a tenth of their time, and some of the prover's.
gc.set_threshold(50_000, 30)


@pytest.fixture(autouse=True, scope="session")
def _margins_stay_out_of_the_users_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(margin, "cache_folder", tmp_path_factory.getbasetemp)
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Of the cases of a test that is marked `sampled`, all but one in `every` are slow."""
    seen = Counter()
    for item in items:
        if sampled := item.get_closest_marker("sampled"):
            if seen[item.function] % sampled.kwargs["every"]:
                item.add_marker("slow")
            seen[item.function] += 1


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")
