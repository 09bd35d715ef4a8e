"""The contract that every game keeps, as one check that you can run on your own."""

import copy
import io
import math
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import cloudpickle
import numpy as np
from gymnasium.spaces import Box
from gymnasium.utils.env_checker import check_env, data_equivalence

from emcomm_envs.actions import choices_of
from emcomm_envs.adapters.wrappers import Population, UniformSpaces
from emcomm_envs.building import make_game
from emcomm_envs.episode import BySeat
from emcomm_envs.evaluation import beats_chance
from emcomm_envs.game import Game
from emcomm_envs.making import make, make_aec, make_batched, make_seat
from emcomm_envs.rollouts import chunk_size
from emcomm_envs.turns import PADDING, Transcript

LEAK_ROUNDS = 600
MAX_READ_NUMBERS = 2_000
"""Of an observation, by the reader that looks for a leak."""


class ConformanceError(AssertionError):
    """Raised by :func:`check_game` for a game that breaks the contract, with the reason.

    >>> try:
    ...     check_game("emcomm/signal-v0")
    ... except ConformanceError as error:
    ...     print(error)
    """


def check_game(game: str | Game, /, **options: Any) -> None:
    """Raise a :class:`ConformanceError` that says what is wrong with a game, if anything is.

    It is played through every adapter and wrapper, and given to PettingZoo's and Gymnasium's own
    checkers. Its splits must be apart, and no seat may beat chance without messages.

    Args:
        game: A registered id, or a :class:`Game`.
        options: Those of :func:`make_game`.

    >>> check_game("emcomm/signal-v0", vocab_size=8)
    """
    game = make_game(game, **options)
    for check in CHECKS:
        try:
            # Other people's checkers give advice on style, and print their progress.
            with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
                check(game)
        except Exception as error:
            reason = error if isinstance(error, ConformanceError) else repr(error)
            raise ConformanceError(f"{check.__doc__} That does not hold: {reason}") from error


def _deals_fit_the_roles(game: Game) -> None:
    """A deal has what the roles are shown and asked, and repeats from its seed."""
    dealt, again = (game.deal(np.random.default_rng(0), 7) for _ in range(2))
    _need(
        data_equivalence(tuple(dealt), tuple(again), exact=True),
        "deal() must draw from its rng alone.",
    )


def _right_answers_can_be_given(game: Game) -> None:
    """Each right answer is one that its role can give, and chance() is a share."""
    if math.isnan(chance := game.dealer.chance()):
        return
    _need(0 <= chance <= 1, f"chance() is {chance}, and must be from 0 to 1.")
    dealt = game.deal(np.random.default_rng(0), LEAK_ROUNDS)
    for role in game.roles.values():
        if role.role.answers is None or isinstance(role.role.answers, Box):
            continue
        for question, choices in zip(role.questions, choices_of(role.role.answers), strict=True):
            right = dealt.answers[dealt.decided[:, question], question]
            for answer in np.setdiff1d(right, np.arange(choices)):
                raise ConformanceError(
                    f"{game.dealer.questions[question]!r} is dealt the answer {answer}, but "
                    f"{role.name} chooses from 0 to {choices - 1}."
                )


def _channels_keep_their_word(game: Game) -> None:
    """A channel turns a batch of messages into percepts of its percept_shape and range."""
    for channel in (role.channel for role in game.roles.values() if role.channel):
        space, name = channel.action_space(), type(channel).__name__
        space.seed(0)
        percepts = channel.transmit(np.array([[space.sample() for _ in range(3)]] * 2))
        wanted = (2, 3, *channel.percept_shape)
        _need(percepts.shape == wanted, f"{name} transmits {percepts.shape}, and not {wanted}.")
        _need(
            channel.lowest_percept <= percepts.min() and percepts.max() <= 1,
            f"{name} transmits {percepts.min():.3g} to {percepts.max():.3g}, but its percepts "
            f"must run from {channel.lowest_percept} to 1.",
        )


def _rounds_follow_the_schedule(game: Game) -> None:
    """Each step is a turn, observations lie in their spaces, and rewards come at the end."""
    env = make(game, rounds=3)
    seats, steps = list(env.agents), 3 * len(game.turns)
    observations, infos = env.reset(seed=np.int64(1), options={"unknown": 1})  # type: ignore[arg-type]
    _need(infos == {seat: {} for seat in seats}, "infos must be empty at reset.")
    for step in range(steps):
        active = [seat for role in game.turns[step % len(game.turns)] for seat in role.seats]
        _need(env.agents == seats and env.active_agents == active, f"{active} should act.")
        for seat, seen in observations.items():
            _need(
                seen in env.observation_space(seat),
                f"{seat} observes {seen.min()} to {seen.max()}, which is outside its space.",
            )
            _need(
                seen[0] == 1 if seat in active else not seen.any(), f"{seat} is told a wrong turn."
            )
        actions = {seat: env.action_space(seat).sample() for seat in active}
        observations, rewards, terminations, truncations, infos = env.step(actions)
        _need(
            env.state() in env.state_space,
            "state() is outside its space, as private numbers or percepts beyond 0 to 1 make it.",
        )
        _need(set(terminations.values()) == {step + 1 == steps}, "it ends in a wrong step.")
        _need(not any(truncations.values()), "it is truncated.")
        _need(all(map(math.isfinite, rewards.values())), f"the rewards are {rewards}.")
        if (step + 1) % len(game.turns):
            _need(not any(rewards.values()), "a reward comes before the end of a round.")
        else:
            accuracy = not math.isnan(game.dealer.chance())
            _need(
                ("success" in infos[seats[0]]) == accuracy,
                "chance() must be NaN just if outcome() has no success.",
            )


def _splits_are_apart(game: Game) -> None:
    """The spaces are the same on both splits, which share no referent unless none is held out."""
    train, test = game.on("train"), game.on("test")
    for seat in game.seats:
        _need(
            train.observation_space(seat) == test.observation_space(seat),
            f"{seat} observes in another space.",
        )
        _need(train.action_space(seat) == test.action_space(seat), f"{seat} acts in another space.")
    for each in (train, test):
        dealt = set(each.deal(np.random.default_rng(0), 500).referents.ravel()) - {PADDING}
        _need(
            dealt <= set(each.referents.own),
            f"the {each.split} split deals referents that are not in split.own.",
        )


def _results_are_fresh(game: Game) -> None:
    """A seed repeats, whatever a caller does to the arrays that it was given."""
    env = make(game)
    actions = _some_actions(env)
    expected = copy.deepcopy(_episode(env, actions))

    def spoil(results: tuple[BySeat, ...]) -> tuple[BySeat, ...]:
        kept = copy.deepcopy(results)
        answers = [info["answer"] for info in results[-1].values() if info]
        for array in (*results[0].values(), *answers):
            array[...] = -7
        return kept

    for _ in range(2):
        _need(_same(_episode(env, actions, then=spoil), expected), "an episode came out otherwise.")


def _bad_actions_change_nothing(game: Game) -> None:
    """A bad action is refused by name, before anything changes. An idle seat's is ignored."""
    env = make(game)
    actions = _some_actions(env)
    expected, steps = _episode(env, actions), [env.reset(seed=0)]
    while env.agents:
        active = env.active_agents
        shape = np.shape(actions[seat := active[-1]])
        bad = [np.full(shape, value) for value in (10**9, -(10**9), np.nan)]
        for action in (*bad, np.zeros((*shape, 2)), None, "yes"):
            try:
                env.step(actions | {seat: action})
            except ValueError as error:
                _need(seat in str(error), f"{error} does not name {seat}.")
            else:
                raise ConformanceError(f"{seat} may play {action!r}.")
        wide = np.float64 if isinstance(env.action_space(seat), Box) else np.int32
        own = {x: actions[x] for x in active} | {seat: np.asarray(actions[seat], wide)}
        steps.append(env.step(dict.fromkeys(actions, "nonsense") | own))  # type: ignore[arg-type]
    _need(_same(steps, expected), "the episode came out otherwise.")


def _copies_continue(game: Game) -> None:
    """A copy made in the middle of a round goes on as the original does."""
    for clone in (copy.deepcopy, _through_a_pickle):
        env = make(game, rounds=3)
        actions = _some_actions(env)
        env.reset(seed=0)
        env.step(actions)
        twin, turns = clone(env), range(2 * len(game.turns))
        _need(_same(*([each.step(actions) for _ in turns] for each in (env, twin))), "they differ.")


def _adapters_agree(game: Game) -> None:
    """The parallel, batched and AEC forms play the same game."""
    env, aec = make(game), make_aec(game)
    actions = _some_actions(env)
    expected = _episode(env, actions)
    in_a_batch = _episode(make_batched(game, 1), {x: np.array([y]) for x, y in actions.items()})
    for single, batch in zip(expected, in_a_batch, strict=True):
        for by_seat, stacked in zip(single[:-1], batch[:-1], strict=True):
            same = all(np.allclose(by_seat[seat], stacked[seat][0]) for seat in actions)
            _need(same, "a batch of one differs. Rules must take arrays with any leading axes.")
    aec.reset(seed=0)
    earned, observed = dict.fromkeys(actions, 0.0), {seat: [] for seat in actions}  # type: ignore[var-annotated]
    for seat in aec.agent_iter():
        observation, reward, over, *_ = aec.last()
        earned[seat] += reward
        if acts := not over and seat in aec.active_agents:
            observed[seat].append(observation)
        aec.step(actions[seat] if acts else None)
    in_turns = {x: [step[0][x] for step in expected if step[0][x][0]] for x in actions}
    _need(_same(observed, in_turns) and earned == expected[-1][1], "the AEC form differs.")


def _messages_alone_tell_the_answer(game: Game) -> None:
    """Without messages, a linear reader of what the answering seats see does not beat chance."""
    if math.isnan(chance := game.dealer.chance()):
        _need(
            set(game.dealer.silent_rewards()) == set(game.roles),
            "without an accuracy, silent_rewards() must give each role's.",
        )
        return
    rng = np.random.default_rng(0)
    dealt, half, guesses = game.deal(rng, LEAK_ROUNDS), LEAK_ROUNDS // 2, []
    chunks = [
        dealt.rows(slice(x, x + chunk_size(game))) for x in range(0, LEAK_ROUNDS, chunk_size(game))
    ]
    for role in sorted(game.roles.values(), key=lambda role: role.questions.start):
        if role.questions:
            observer = game.observers[role.name]
            read = [
                x
                for name, x in observer.columns.items()
                if name not in ("step", "messages", "said")
            ]
            columns = np.r_[tuple(read)]
            columns = columns[:: math.ceil(len(columns) / MAX_READ_NUMBERS)]
            seen = np.vstack([observer.dealt(chunk)[:, 0, columns] for chunk in chunks]).astype(
                float
            )
            kinds, kind = np.unique(dealt.answers[:, role.questions], axis=0, return_inverse=True)
            kernel, targets = seen @ seen.T, np.eye(len(kinds))[kind.ravel()[:half]]
            weights = np.linalg.solve(kernel[:half, :half] + np.eye(half), targets)
            guesses.append(kinds[(kernel[half:, :half] @ weights).argmax(axis=1)])
    # Messages are said all the same, as a task's outcome may read them.
    transcript = Transcript(dealt.rows(slice(half, half + min(half, 4 * chunk_size(game)))))
    count = len(transcript.rounds.answers)
    actions = {x: np.stack([y] * count) for x, y in _some_actions(make(game)).items()}
    while game.active_roles(transcript):
        transcript = game.advance(transcript, actions, rng)
    # Separate readers miss what seats gain by agreeing on one guess beforehand.
    kinds, counts = np.unique(dealt.answers[:half], axis=0, return_counts=True)
    agreed = np.stack([kinds[counts.argmax()]] * count)
    for who, answers in (("it", np.hstack(guesses)[:count]), ("one fixed answer", agreed)):
        success = game.outcome(transcript._replace(answers=answers)).success
        assert success is not None
        _need(
            not beats_chance(accuracy := float(success.mean()), chance, count),
            f"{who} scores {accuracy:.0%}, and chance() is {chance:.0%}. "
            "Either a seat is shown the answer, or chance() is too low.",
        )


def _it_renders(game: Game) -> None:
    """Each turn shows in the text, and a round can be drawn."""
    env = make(game, render_mode="ansi")
    texts = _episode(env, _some_actions(env), then=lambda _: env.render())
    _need(len(set(texts)) == len(texts), "a turn changes nothing in the text.")
    _need(np.ptp(env.render("rgb_array")) > 0, "the picture is blank.")  # type: ignore[arg-type]


def _wrappers_conform(game: Game) -> None:
    """The wrappers play it, alone and in a batch."""
    from pettingzoo.test import parallel_api_test

    for wrap in (UniformSpaces, partial(Population, size=len(game.seats) + 1)):
        parallel_api_test(env := wrap(make(game)), num_cycles=2 * len(game.turns))
        actions = _some_actions(env)
        batch = _episode(wrap(make_batched(game, 1)), {x: y[None] for x, y in actions.items()})
        for (single, *_), (stacked, *_) in zip(_episode(env, actions), batch, strict=True):
            for agent, seen in single.items():
                _need(seen in env.observation_space(agent), f"{agent} observes outside its space.")
                _need(np.allclose(seen, stacked[agent][0]), "a batch of one differs.")


def _other_checkers_accept_it(game: Game) -> None:
    """PettingZoo's and Gymnasium's own checkers accept it."""
    from pettingzoo import test

    cycles, parallel, aec = 2 * len(game.turns), partial(make, game), partial(make_aec, game)
    test.parallel_api_test(parallel(rounds=2), num_cycles=cycles)
    test.api_test(aec(rounds=2), num_cycles=cycles)
    test.parallel_seed_test(parallel, num_cycles=cycles)
    test.seed_test(aec, num_cycles=cycles)
    test.state_test(aec(), parallel(), num_cycles=len(game.turns))
    partner = {x: partial(_always, y) for x, y in _some_actions(parallel()).items()}
    for role in game.roles.values():
        check_env(make_seat(game, seat=role.seats[0], partner=partner), skip_render_check=True)


CHECKS = (
    _deals_fit_the_roles,
    _right_answers_can_be_given,
    _channels_keep_their_word,
    _rounds_follow_the_schedule,
    _splits_are_apart,
    _results_are_fresh,
    _bad_actions_change_nothing,
    _copies_continue,
    _adapters_agree,
    _messages_alone_tell_the_answer,
    _it_renders,
    _wrappers_conform,
    _other_checkers_accept_it,
)


def _need(holds: object, otherwise: str) -> None:
    if not holds:
        raise ConformanceError(otherwise)


def _same(first: object, second: object) -> bool:
    return data_equivalence(first, second, exact=True)


def _through_a_pickle(env: Any) -> Any:
    return cloudpickle.loads(cloudpickle.dumps(env))


def _always(action: Any, observations: Any) -> Any:
    return np.stack([action] * len(observations))


def _some_actions(env: Any) -> BySeat:
    for seed, seat in enumerate(env.possible_agents):
        env.action_space(seat).seed(seed)
    return {seat: env.action_space(seat).sample() for seat in env.possible_agents}


def _episode(env: Any, actions: BySeat, then: Callable[[Any], Any] = lambda x: x) -> list[Any]:
    steps = [then(env.reset(seed=0))]
    while env.agents:
        steps.append(then(env.step(actions)))
    return steps
