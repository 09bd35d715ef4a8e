"""The manual's page for each game, method and metric, as paths from the root of its site."""

from emcomm_benchmarks.leaderboard.tasks import BenchmarkTask

_SHARED_GAME_PAGES = {
    **dict.fromkeys(("signal", "attributes", "attributes_large", "zipf"), "classic"),
    **dict.fromkeys(("greg_onehot", "greg_unshared"), "greg"),
}
_METHOD_PAGES = {
    "gumbel": ("gumbel", "gumbel-il", "lazimpa-gumbel"),
    "gumbel-plus": ("gumbel-il-plus",),
    "rewards": ("ppo", "reinforce"),
    "lazimpa": ("lazimpa",),
    "curves": ("curves", "curves-plus"),
    "rnn": ("rnn-gumbel", "rnn-hybrid", "rnn-reinforce"),
    "general": ("reinforce-plus", "hybrid-plus"),
}
_METRIC_PAGES = {
    "length_by_token": "methods/lazimpa/#scores",
    "drawing_topsim": "benchmark/#reading-a-row",
    "influence": "dialogue/#does-anyone-listen",
    "ood_accuracy": "games/classic/",
}


def game_page(task: BenchmarkTask) -> str:
    world = task.env_id.removeprefix("emcomm/").rpartition("-")[0]
    return f"games/{_SHARED_GAME_PAGES.get(world, world)}/"


def method_page(method: str) -> str | None:
    """An outsider's method has none."""
    return next((f"methods/{x}/" for x, names in _METHOD_PAGES.items() if method in names), None)


def metric_page(metric: str) -> str:
    return _METRIC_PAGES.get(metric.partition("/")[0], "metrics/#definitions")
