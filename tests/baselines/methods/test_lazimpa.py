import itertools

import numpy as np
import pytest
import torch

import emcomm_baselines
from emcomm_baselines.lazimpa.config import LazimpaConfig
from emcomm_baselines.methods.lazimpa.training import LazimpaTrainer, Sent
from emcomm_baselines.methods.registry import save
from emcomm_baselines.training.agent_files import AGENTS_FILE
from emcomm_baselines.training.trial import Trial
from emcomm_benchmarks.papers import EXPERIMENTS, PaperValue
from emcomm_benchmarks.runs.records import committed_record
from emcomm_benchmarks.runs.runner import make_plan
from emcomm_benchmarks.runs.tables import notes
from emcomm_benchmarks.scoring.policies import score
from emcomm_benchmarks.scoring.protocol import Deal
from emcomm_benchmarks.scoring.symbols import optimal_lengths
from emcomm_envs import Symbols, evaluate, language, make_game

SMALL = {"speaker_hidden": 16, "listener_hidden": 16, "batch_size": 64, "precision": "float32"}


def tiny(**options):
    return make_game("emcomm/zipf-v0", **{"inputs": 5, "max_len": 6, "vocab_size": 12} | options)


def untrained(game, **settings):
    return LazimpaTrainer(game, LazimpaConfig(**SMALL | settings), Trial())


def test_both_pairs_learn_and_lazimpa_says_less():
    game, lengths = tiny(), {}
    for on in (True, False):
        settings = {"lazy": on, "impatient": on, "steps": 500, "entropy_weight": 0.3}
        trained = emcomm_baselines.train("lazimpa", game, speaker_rate=5e-3, **SMALL | settings)
        assert evaluate(game, trained.policies, rounds=500).accuracy == 1
        assert list(trained.curve) == ["step", "train_accuracy", "mean_length"]
        assert trained.curve["step"][-1] == 500 and trained.rounds == 500 * 64
        lengths[on] = game.channel.sent(language(game, trained.policies)[0]).sum(1).mean()
    assert lengths[True] <= lengths[False] / 2


def test_sampling_draws_from_the_policy_that_is_differentiated():
    game, draws = tiny(max_len=3, vocab_size=3, eos=1), 20_000
    trainer, rng = untrained(game, speaker_gain=5), np.random.default_rng(0)
    views = torch.eye(5)[[2] * draws]
    uniforms = torch.from_numpy(rng.random((3, draws, 1), np.float32))
    said = trainer.agents.speaker.speak(views, uniforms).T.numpy()
    kinds, counts = np.unique(
        np.where(game.channel.sent(said), said, 1), axis=0, return_counts=True
    )
    messages = torch.from_numpy(kinds).T
    log_probabilities, _ = trainer.log_probabilities_and_entropies(
        views[: len(kinds)], messages, Sent(messages, game.channel)
    )
    assert counts / draws == pytest.approx(log_probabilities.exp().tolist(), abs=0.01)


def test_the_impatient_loss_is_the_mean_of_the_standard_one_over_prefixes():
    game = tiny()

    def loss(symbols, impatient):
        messages, trainer = torch.tensor(symbols)[:, None], untrained(game, impatient=impatient)
        return trainer.listen(messages, Sent(messages, game.channel), torch.tensor([[3]]))[0].item()

    prefixes = [loss([4, 7, 0][:length], impatient=False) for length in (1, 2, 3)]
    assert len(set(prefixes)) == 3
    assert loss([4, 7, 0, 9, 2], impatient=True) == pytest.approx(np.mean(prefixes))
    assert loss([4, 7, 0, 9, 2], impatient=False) == pytest.approx(prefixes[-1])


def test_symbols_cost_only_a_lazy_speaker_that_is_understood():
    costs = [LazimpaConfig().symbol_cost(accuracy) for accuracy in (0.9, 0.95, 0.99)]
    assert costs == pytest.approx([0.0009, 0.010, 0.064], rel=0.05)
    assert LazimpaConfig(lazy=False).symbol_cost(1) == 0


def test_the_entropy_weight_rises_to_its_setting():
    config = LazimpaConfig(entropy_weight=2, entropy_warmup=10)
    assert [config.entropy_weight_at(step) for step in (0, 5, 10, 99)] == [0.5, 1.25, 2, 2]
    assert LazimpaConfig(entropy_weight=2, entropy_warmup=0).entropy_weight_at(0) == 2


@pytest.mark.parametrize("name", ["zipf", "attributes"])
def test_saved_agents_play_one_observation_or_many(name, tmp_path):
    game, rng = make_game(f"emcomm/{name}-v0", eos=2, vocab_size=4), np.random.default_rng(0)
    trained = emcomm_baselines.train("lazimpa", game, steps=2, **SMALL)
    save(tmp_path / AGENTS_FILE, "lazimpa", trained)
    loaded, rounds = emcomm_baselines.load(tmp_path), game.deal(rng, 8)
    messages = rng.integers(4, size=(8, 1, game.channel.max_len))
    observed = game.observe_senders(rounds)[:, 0], game.observe_receiver(rounds, messages)
    for seat, seen in zip(game.seats, observed, strict=True):
        alone = [loaded[seat](row) for row in seen]
        assert np.array_equal(alone, trained.policies[seat](seen))
        assert game.action_space(seat).contains(alone[0])
        assert game.action_space(seat).contains(loaded[seat](0 * seen[0]))
        with pytest.raises(ValueError, match="options that it was trained with"):
            loaded[seat](seen[:, 1:])


@pytest.mark.parametrize(
    ("name", "options", "settings", "message"),
    [
        ("greg_onehot", {}, {}, "reconstruction games"),
        ("signal", {}, {}, "needs an end symbol"),
        ("zipf", {"noise": 0.1}, {}, "noisy channel"),
        ("zipf", {"length_cost": 0.1}, {}, "its own length_cost"),
        ("zipf", {}, {"lazy": "no"}, "lazy must be True or False"),
        ("zipf", {}, {"precision": "float23"}, "Did you mean 'float32'"),
        ("zipf", {}, {"steps": 0}, "steps must be"),
    ],
)
def test_mistakes_are_named(name, options, settings, message):
    with pytest.raises(ValueError, match=message):
        emcomm_baselines.train("lazimpa", make_game(f"emcomm/{name}-v0", **options), **settings)


def test_divergence_is_an_error():
    with pytest.raises(FloatingPointError, match="not finite"):
        emcomm_baselines.train("lazimpa", tiny(), steps=20, listener_rate=1e37, **SMALL)


def test_the_optimal_code_of_the_papers_game():
    lengths = optimal_lengths(1_000, Symbols(30, 40, eos=0))
    assert np.mean(lengths) == pytest.approx(2.96, abs=0.005)
    assert np.average(lengths, weights=1 / np.arange(1, 1_001)) == pytest.approx(2.29, abs=0.005)


@pytest.mark.parametrize(("max_len", "senders"), [(1, 1), (3, 1), (2, 2)])
def test_the_optimal_code_uses_every_message_in_order_of_length(max_len, senders):
    channel = Symbols(max_len, 3, eos=0)
    actions = np.array(list(itertools.product(range(3), repeat=max_len)))
    distinct = {tuple(row[sent]) for row, sent in zip(actions, channel.sent(actions), strict=True)}
    lengths = sorted(sum(map(len, said)) for said in itertools.product(distinct, repeat=senders))
    assert optimal_lengths(len(lengths), channel, senders) == lengths
    assert optimal_lengths(len(lengths) + 1, channel, senders) == []


def test_lengths_are_scored_by_type_and_by_token():
    code = np.array([[1, 1, 1], [1, 0, 2], [0, 2, 2]])
    policies = {
        "sender_0": lambda seen: code[seen[:, 1:].argmax(1)],
        "receiver_0": lambda heard: np.zeros(len(heard), int),
    }
    scored = score(tiny(inputs=3, max_len=3, vocab_size=3), [policies], Deal(5_000))
    assert scored["language"]["lengths"] == [3, 2, 1]
    assert scored["language"]["optimal_lengths"] == [1, 2, 2]
    assert {name: x for name, x in scored["scores"].items() if "length" in name} == pytest.approx(
        {
            "length_by_type": 2,
            "length_by_token": 26 / 11,
            "optimal_length_by_type": 5 / 3,
            "optimal_length_by_token": 16 / 11,
        }
    )
    fixed = score(tiny(inputs=3, max_len=3, vocab_size=3, eos=None), [policies], Deal(5_000))
    assert "length_by_type" not in fixed["scores"] and "lengths" not in fixed["language"]


def test_the_papers_size_can_be_planned():
    assert make_plan(EXPERIMENTS["zipf-lazimpa-paper-size"])["config"]["listener_hidden"] == 600


def test_a_paper_without_an_accuracy_gets_no_verdict():
    record = committed_record("ramp-one-sender")
    assert len(notes(record, {"length_by_type": PaperValue(5.5)})) == len(notes(record, {}))
