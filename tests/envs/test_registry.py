import numpy as np
import pytest
from samples.games import grid_game, grid_world

import emcomm_envs
from emcomm_envs.digests import digest

RAMP = "emcomm/ramp-v0"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sender_per_scene": 2}, "Did you mean 'senders_per_scene'"),
        ({"senders_per_scene": 9}, "only 8 frame"),
        ({"senders_per_scene": 0}, "senders_per_scene must be a whole number"),
        ({"views": [[0], [8]]}, "from 0 to 7; got 8"),
        ({"vocab_size": 10**9}, "vocab_size"),
        ({"split": "valid"}, "Unknown split 'valid'"),
        ({"fold": 5}, "fold must be a whole number, from 0 to 4"),
        ({"questions": ["mass"]}, "Unknown attribute 'mass'"),
        ({"ties": "no"}, "ties must be True or False"),
        ({"rounds": 0}, "rounds"),
        ({"render_mode": "movie"}, "render_mode"),
        ({"channel": "drawing", "max_len": 3}, "Unknown option 'max_len'"),
        ({"observation": "frames", "backbone": "vjepa2"}, "no effect"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        emcomm_envs.make(RAMP, **options)


def test_other_mistakes_are_named():
    with pytest.raises(ValueError, match="Did you mean 'emcomm/ramp-v0'"):
        emcomm_envs.make("emcomm/rampe-v0")
    with pytest.raises(ValueError, match="Did you mean 'emcomm/ramp-v0'"):
        emcomm_envs.make("ramp")
    with pytest.raises(ValueError, match="Lower num_envs"):
        emcomm_envs.make_batched(RAMP, num_envs=10**8)
    with pytest.raises(FileNotFoundError, match="emcomm dataset ramp --backbone dinov2-large"):
        emcomm_envs.make(RAMP, backbone="dinov2-large")


@pytest.mark.parametrize("actions", [[1], np.array([1]), 1, None])
def test_actions_without_their_seat_are_named(actions):
    env = emcomm_envs.make("emcomm/signal-v0")
    env.reset(seed=0)
    with pytest.raises(ValueError, match=r"dict by seat, as in \{'sender_0': action}"):
        env.step(actions)


def test_only_a_seats_own_observation_is_unflattened():
    env = emcomm_envs.make("emcomm/attributes-v0")
    seen, _ = env.reset(seed=0)
    for wrong in seen, seen["sender_0"][1:], np.ones_like(seen["receiver_0"]):
        with pytest.raises(ValueError, match="sender_0 observes an array of 16 numbers"):
            env.game.unflatten("sender_0", wrong)
    assert env.game.unflatten("sender_0", np.pad(seen["sender_0"], (0, 4)))["view"].sum() == 3


def test_a_game_or_other_data_can_stand_in():
    assert emcomm_envs.make(grid_game(), split="test").game.split == "test"
    swapped = emcomm_envs.make_game(RAMP, data=grid_world(frames=4))
    assert swapped.dealer.questions == ("size", "weight") and len(swapped.senders) == 8


# An id means one exact game. If one of these changes, raise the id's version.
FINGERPRINTS = {
    "signal": "21bb9378908dbcc5fbe4f0fb",
    "attributes": "abbb71ba51d370db96611063",
    "zipf": "b0c6abec86b92d2f162df396",
    "ramp": "7ede98bf83e9402c0553cc14",
    "ramp_damping": "52aba443798273296f8f2a15",
    "flat_drop": "5c68d4ffb04e318cd58d23f8",
    "collision": "6f68ccc427a47e1ec114fd63",
    "spring_mass": "b14e249ac1259bb839191f03",
    "abstract_scenes": "75fff9ab94dba853be9c18cf",
    "greg_onehot": "9b08f583a0ccfa88284f8325",
    "greg_shared": "3c8925fe9f334f76a5d0b736",
    "greg_unshared": "572e0902c3b8abcbfe9a6d69",
}


@pytest.mark.parametrize(("name", "fingerprint"), FINGERPRINTS.items())
def test_an_id_keeps_its_data_and_its_deals(name, fingerprint):
    game = emcomm_envs.make_game(f"emcomm/{name}-v0", split="test")
    rounds = game.deal(np.random.default_rng(0), 8)
    assert (
        digest(game.world.checksum, game.speaker_views, game.channel.percept_shape, *rounds[:4])
        == fingerprint
    )
