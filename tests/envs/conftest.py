"""Fixtures that run a test over every registered id, and some other options."""

import pettingzoo
import pytest
from samples import cifar, physics101

import emcomm_envs

SAMPLE_DATA = {"cifar_attributes": cifar, "cifar_categories": cifar, "physics101": physics101}
VARIANTS = [
    ("emcomm/zipf-v0", {"noise": 0.2, "max_len": 4}),
    ("emcomm/attributes-v0", {"channel": "continuous", "noise": 0.1, "task": "discrimination"}),
    ("emcomm/ramp-v0", {"senders_per_scene": 3, "ties": True}),
    ("emcomm/ramp-v0", {"senders_per_scene": 1, "max_len": 1, "vocab_size": 2}),
    ("emcomm/ramp-v0", {"views": "random", "observation": "trajectory"}),
    ("emcomm/ramp-v0", {"channel": "drawing", "senders_per_scene": 2}),
    ("emcomm/greg_onehot-v0", {"channel": "symbols", "sender_sees_context": True}),
    ("emcomm/greg_onehot-v0", {"channel": "pixels", "features": 6, "composition_size": 3}),
]
CASES = [(env_id, {}) for env_id in emcomm_envs.ids()] + VARIANTS


@pytest.fixture(scope="module", params=CASES, ids=lambda case: f"{case[0]}{case[1] or ''}")
def case(request, tmp_path_factory):
    env_id, options = request.param
    if sample := SAMPLE_DATA.get(env_id.removeprefix("emcomm/").removesuffix("-v0")):
        folder = tmp_path_factory.mktemp("data")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("EMCOMM_CACHE", str(folder))
            options = sample.options(folder)
    return env_id, options


@pytest.fixture
def make(case):
    env_id, options = case
    return lambda kind="parallel", **more: pettingzoo.make(kind, env_id, **options | more)


@pytest.fixture
def game(make):
    return make().game
