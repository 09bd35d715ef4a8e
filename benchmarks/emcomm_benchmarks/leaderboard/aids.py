"""What a training used that neither its track nor its number of rounds tells."""

import json
from dataclasses import asdict
from typing import NamedTuple

from emcomm_baselines import METHODS
from emcomm_benchmarks.runs.plans import with_newer_settings
from emcomm_benchmarks.runs.records import Record

AIDS = {
    "pretraining": "Pretraining",
    "further_views": "Further views",
    "built_in": "Built-in structure",
}
NONE = "none"
MAX_STATEMENT_LENGTH = 500


class Setting(NamedTuple):
    name: str
    value: object
    tuned: bool
    """Whether a bundled method has another default."""


def stated_aids(**statements: str | None) -> dict[str, str]:
    """As an entry stores them."""
    check_aids(aids := {name: x for name, x in statements.items() if x is not None})
    return aids


def check_aids(aids: object) -> None:
    if not isinstance(aids, dict) or aids.keys() - AIDS.keys():
        raise ValueError(f"aids may state only {', '.join(AIDS)}; got {aids!r:.100}.")
    for name, text in aids.items():
        if not (isinstance(text, str) and text.strip() and len(text) <= MAX_STATEMENT_LENGTH):
            raise ValueError(
                f"{name} must be a text of 1 to {MAX_STATEMENT_LENGTH} characters, such as "
                f"{NONE!r}; got {text!r:.100}."
            )


def aids_of(record: Record) -> dict[str, str | None]:
    """For each of ``AIDS``: a statement, ``NONE``, or ``None`` where the entry does not say."""
    if record["method"] in METHODS:
        return {**dict.fromkeys(AIDS, NONE), **_of_bundled(with_newer_settings(record))}
    return dict.fromkeys(AIDS) | {
        name: NONE if text.strip(" .").lower() == NONE else text
        for name, text in record.get("aids", {}).items()
    }


def settings_of(record: Record) -> list[Setting]:
    given = with_newer_settings(record)["config"]
    method = METHODS.get(record["method"])
    defaults = json.loads(json.dumps(asdict(method.config))) if method else given
    return [Setting(name, value, value != defaults.get(name)) for name, value in given.items()]


def _of_bundled(record: Record) -> dict[str, str]:
    """Some follow from the settings, as these can turn them on or off."""
    method, config, aids = record["method"], record["config"], {}
    if epochs := config.get("oracle_epochs"):
        aids["pretraining"] = (
            f"The senders' encoders first learn the right answers for {epochs} epochs, with no "
            "channel. The cost includes that."
        )
    if (views := config.get("perspectives", 1)) != 1 and "onehot" not in record["env_id"]:
        aids["further_views"] = (
            f"Each update draws {views} fresh views of each referent, which the rounds leave out."
        )
    if config.get("digit_encoder") == "cells":
        aids["built_in"] = (
            "A picture is a grid of cells with one feature each, and features add up."
        )
    elif method == "gumbel-il-plus":
        aids["built_in"] = (
            "Receivers add up the worth of each symbol and give each position one question, which "
            "builds in a high PosDis. Senders read principal components of the training views."
        )
    elif method in ("reinforce-plus", "hybrid-plus"):
        aids["built_in"] = (
            "Messages and answers are linear in an agent's features, and each question starts with "
            "positions of its own. Measurements become principal components of the training views. "
            "Lost rounds are repeated and a failed dialogue is begun again, within the stated cost."
        )
    elif config.get("layers") == 0:
        aids["built_in"] = "Policies are linear, so attributes add up."
    elif config.get("lazy"):
        aids["built_in"] = "The speaker pays for each symbol, which builds in short messages."
    return aids
