"""The environment contract, for every registered id and some other options."""

import copy
import pickle

import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo import test as pettingzoo_tests

import emcomm_envs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")

RECEIVER = "receiver_0"


def some_actions(env, seed=0):
    for index, seat in enumerate(env.possible_agents):
        env.action_space(seat).seed(seed + index)
    return {seat: env.action_space(seat).sample() for seat in env.possible_agents}


def episode(env, actions, seed=0):
    steps = [env.reset(seed=seed)]
    while env.agents:
        steps.append(env.step(actions))
    return steps


def test_pettingzoo_accepts_it(make):
    pettingzoo_tests.parallel_api_test(make(rounds=2), num_cycles=10)
    pettingzoo_tests.api_test(make("aec", rounds=2), num_cycles=4)
    pettingzoo_tests.parallel_seed_test(make, num_cycles=4)
    pettingzoo_tests.seed_test(lambda: make("aec"), num_cycles=4)
    pettingzoo_tests.state_test(make("aec"), make(), num_cycles=2)


def test_a_round_is_speak_then_answer(make):
    env = make(rounds=3)
    seats = list(env.agents)
    observations, infos = env.reset(seed=np.int64(1), options={"unknown": 1})
    assert infos == {seat: {} for seat in seats}
    for step in range(6):
        active = [RECEIVER] if step % 2 else seats[:-1]
        assert env.agents == seats and env.active_agents == active
        assert [seat for seat in seats if observations[seat][0]] == active
        actions = {seat: env.action_space(seat).sample() for seat in active}
        observations, rewards, terminations, truncations, infos = env.step(actions)
        assert all(env.observation_space(seat).contains(observations[seat]) for seat in seats)
        assert env.state_space.contains(env.state())
        assert terminations == dict.fromkeys(seats, step == 5)
        assert not any(truncations.values())
        if step % 2:
            info = infos[RECEIVER]
            right = np.ravel(actions[RECEIVER] == info["answer"])[np.ravel(info["decided"])]
            assert rewards == pytest.approx(dict.fromkeys(seats, right.mean() if right.size else 1))
            assert info["success"] == right.all()
        else:
            assert rewards == dict.fromkeys(seats, 0)
    assert env.agents == []


def test_spaces_are_flat_and_ignore_the_split(make):
    first, second = make(), make(split="test", fold=1)
    for seat in first.possible_agents:
        space = first.observation_space(seat)
        assert space.dtype == np.float32 and len(space.shape) == 1 and space.is_bounded()
        assert space == second.observation_space(seat)
        assert first.action_space(seat) == second.action_space(seat)


def test_splits_share_no_referent_unless_none_is_held_out(game):
    def dealt(split):
        return set(game.on(split).deal(np.random.default_rng(0), 500).referents.ravel()) - {-1}

    if game.world.labels.held_out.any():
        assert dealt("train") and dealt("test") and dealt("train").isdisjoint(dealt("test"))
    else:
        assert dealt("train") == dealt("test")


def test_results_are_fresh_arrays(make):
    env = make()
    actions = some_actions(env)
    expected = copy.deepcopy(episode(env, actions))
    first = episode(env, actions)
    arrays = [array for step in first for array in step[0].values()]
    arrays += [info["answer"] for info in first[-1][-1].values()]
    for array in arrays:
        assert not (array == -7).any(), "it shares memory with an earlier one"
        array[...] = -7
    assert data_equivalence(episode(env, actions), expected, exact=True)


def test_idle_actions_are_ignored(make):
    env = make()
    actions = some_actions(env)
    expected = episode(env, actions)
    steps = [env.reset(seed=0), env.step(actions | {RECEIVER: "nonsense"})]
    steps.append(env.step(dict.fromkeys(actions) | {RECEIVER: actions[RECEIVER]}))
    assert data_equivalence(steps, expected, exact=True)


def test_a_bad_action_changes_nothing(make):
    env = make()
    actions = some_actions(env)
    expected = episode(env, actions)
    steps = [env.reset(seed=0)]
    for seat in (env.possible_agents[-2], RECEIVER):
        shape = np.shape(actions[seat])
        bad = [np.full(shape, 999), np.full(shape, -2), np.full(shape, np.nan), np.full(shape, 1.5)]
        for action in [*bad, np.zeros((*shape, 2)), None, "yes"]:
            with pytest.raises(ValueError, match=rf"{seat}[\s\S]* from -?\d to \d"):
                env.step(actions | {seat: action})
        with pytest.raises(ValueError, match="999"):
            env.step(actions | {seat: bad[0]})
        wide = np.float64 if isinstance(env.action_space(seat), Box) else np.int32
        steps.append(env.step(actions | {seat: np.asarray(actions[seat], wide)}))
    assert data_equivalence(steps, expected, exact=True)


def test_it_refuses_steps_outside_an_episode(make):
    env = make()
    with pytest.raises(RuntimeError, match="reset"):
        env.step({})
    episode(env, some_actions(env))
    with pytest.raises(RuntimeError, match="over"):
        env.step({})


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_clones_continue_mid_episode_but_new_ones_differ(make, clone):
    env = make(rounds=6)
    actions = some_actions(env)
    unused = [clone(env), clone(env)]
    assert not data_equivalence(*(episode(each, actions, seed=None) for each in unused))
    env.reset(seed=0)
    env.step(actions)
    twin = clone(env)
    assert data_equivalence(*([each.step(actions) for _ in range(5)] for each in (env, twin)))


def test_the_adapters_play_the_same_game(make, game):
    env, aec, batched = make(), make("aec"), emcomm_envs.make_batched(game, num_envs=1)
    actions = some_actions(env)
    expected = episode(env, actions)
    in_a_batch = episode(batched, {seat: np.array([action]) for seat, action in actions.items()})
    for single, batch in zip(expected, in_a_batch, strict=True):
        for by_seat, stacked in zip(single[:-1], batch[:-1], strict=True):
            assert all(np.allclose(by_seat[seat], stacked[seat][0]) for seat in actions)

    aec.reset(seed=0)
    for turn, seat in enumerate(aec.agent_iter()):
        observation, reward, terminated, *_ = aec.last()
        assert np.array_equal(observation, expected[turn // len(actions)][0][seat])
        if seat in aec.active_agents:
            with pytest.raises(ValueError, match=seat):
                aec.step(np.full(np.shape(actions[seat]), 999))
        aec.step(actions[seat] if seat in aec.active_agents else None)
    assert terminated and reward == expected[-1][1][RECEIVER]


def test_only_the_message_tells_the_receiver_the_answer(game):
    """With fixed messages, a linear reader of all that it sees does no better than chance."""
    count = 600
    env = emcomm_envs.make_batched(game, num_envs=count // 10)
    actions = {
        seat: np.stack([action] * env.num_envs)
        for seat, action in some_actions(emcomm_envs.make(game)).items()
    }
    played = [episode(env, actions, seed) for seed in range(10)]
    seen = np.vstack([steps[1][0][RECEIVER] for steps in played])
    seen = seen[:, np.ptp(seen, axis=0) > 0][:, :: 97 if seen.shape[1] > 10**5 else 1]
    answers = np.concatenate([steps[2][-1][RECEIVER]["answer"] for steps in played])
    kinds, kind = np.unique(answers, axis=0, return_inverse=True)
    kernel, half = seen @ seen.T + 1, count // 2
    weights = np.linalg.solve(kernel[:half, :half] + np.eye(half), np.eye(len(kinds))[kind[:half]])
    guessed = (kernel[half:, :half] @ weights).argmax(axis=1)
    assert (guessed == kind[half:]).mean() < game.dealer.chance() + 0.1


def test_the_answer_can_be_withheld_and_the_round_shown(make):
    env = make(reveal_answer=False, render_mode="ansi", rounds=2, max_cycles=2)
    *_, (_, _, terminations, truncations, infos) = episode(env, some_actions(env))
    assert all(set(info) == {"success"} for info in infos.values())
    assert all(truncations.values()) and not any(terminations.values())
    assert "answer" in env.render() and "reward" in env.render()
    frame = env.render("rgb_array")
    assert frame.dtype == np.uint8 and frame.shape[2] == 3 and frame.std() > 0


def test_the_wrappers_conform(make, game):
    for env in (
        emcomm_envs.UniformSpaces(make()),
        emcomm_envs.Population(make(), len(game.seats) + 1),
    ):
        pettingzoo_tests.parallel_api_test(env, num_cycles=10)
        first = env.possible_agents[0]
        for observations, *_ in episode(pickle.loads(pickle.dumps(env)), some_actions(env)):
            assert all(env.observation_space(first).contains(x) for x in observations.values())
