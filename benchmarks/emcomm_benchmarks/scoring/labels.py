"""How a score is named and written for a reader."""

from collections.abc import Mapping
from typing import Any

OwnMetrics = Mapping[str, Mapping[str, Any]]
"""By name, the ``label`` and ``percent`` that a record states for a user's scores."""

PERCENTAGES = {
    *("test_accuracy", "train_accuracy", "mixed_accuracy", "ood_accuracy", "shuffled_accuracy"),
    *("score", "ceiling_accuracy", "new_receiver_accuracy", "ease_of_teaching"),
    # The graphical paper
    *("auto_accuracy", "discriminative_accuracy", "discriminative_auto_accuracy"),
    *("paper_search_accuracy", "paper_search_auto_accuracy", "one_feature_accuracy"),
    *("search_accuracy", "objective_accuracy", "objective_auto_accuracy", "gain_from_objective"),
    # LazImpa
    "cut_accuracy",
    # The physics paper
    *("counterfactual_accuracy", "cross_property_accuracy", "flat_drop_accuracy"),
    *("linear_probe_accuracy", "majority_accuracy", "mass_bin_accuracy", "material_accuracy"),
    *("mlp_probe_accuracy", "new_crossed_receiver_accuracy", "outcome_accuracy"),
    *("silenced_accuracy", "single_message_accuracy", "unseen_speed_accuracy"),
    *("untrained_sender_accuracy", "with_speed_accuracy", "zero_shot_accuracy"),
    *("drop_without_elasticity_of_a", "drop_without_elasticity_of_b"),
    *("drop_without_friction_of_a", "drop_without_friction_of_b"),
    *("drop_without_main_sender", "drop_without_other_sender"),
    *("gain_from_own_positions", "monotonic_share"),
    *("held_out_choice_accuracy", "leaking_mass_bin_accuracy", "leaked_share"),
}
"""The scores that are shares of 1. So are their parts, such as ``test_accuracy/colour``."""
LABELS = {
    "score": "Score: the worst split",
    "test_accuracy": "Held-out accuracy",
    "shuffled_accuracy": "… with shuffled messages",
    "mixed_accuracy": "Held-out against training",
    "ood_accuracy": "Out of distribution",
    "train_accuracy": "Training accuracy",
    "auto_accuracy": "… listening to itself",
    "discriminative_accuracy": "Held-out, discriminative",
    "discriminative_auto_accuracy": "… listening to itself",
    "paper_search_accuracy": "Held-out, paper's search",
    "paper_search_auto_accuracy": "… listening to itself",
    "one_feature_accuracy": "Naming one feature only",
    "topographic_score": "Topographic score",
    "length_by_type": "Message length, by type",
    "optimal_length_by_type": "… of the optimal code",
    "length_by_token": "Message length, by token",
    "optimal_length_by_token": "… of the optimal code",
    "posdis": "PosDis",
    "posdis_eq2": "PosDis, Eq. 2",
    "best_sender_posdis_eq2": "PosDis, Eq. 2, best sender",
    "bosdis": "BosDis",
    "specialisation": "Specialisation",
    "topsim": "TopSim",
    "topsim_manhattan": "TopSim, Manhattan",
    "entropy": "Entropy, bits",
    "drawing_topsim": "TopSim of drawings",
    "elasticity_r2": "Elasticity, ridge R²",
    "auc": "AUC",
    "cross_property_accuracy": "Cross-property accuracy",
    "drop_without_elasticity_of_a": "… drop without A's elasticity",
    "drop_without_friction_of_a": "… drop without A's friction",
    "drop_without_elasticity_of_b": "… drop without B's elasticity",
    "drop_without_friction_of_b": "… drop without B's friction",
    "mass_topsim": "TopSim, in grams",
    "mlp_probe_accuracy": "MLP probe accuracy",
    "held_out_choice_accuracy": "Chosen on held-out pairs, so optimistic",
    "leaking_mass_bin_accuracy": "Mass bin accuracy, with the paper's leak",
    "leaked_share": "… its test clips that the sender trained on",
    "topsim_edit": "TopSim, edit distance",
    "synchrony": "Speaker synchrony",
    "ceiling_accuracy": "The channel's ceiling",
}
LABELS_OF_PARTS = {
    "shuffled_accuracy": "… only the {}'s shuffled",
    "test_reward": "Held-out reward, {}",
    "train_reward": "Training reward, {}",
    "mixed_reward": "Mixed reward, {}",
    "shuffled_reward": "… with shuffled messages, {}",
    "search_accuracy": "Each pair named once, {} search",
    "search_energy": "Energy reached, {} search",
    "objective_accuracy": "Whole contexts, {} objective",
    "objective_auto_accuracy": "Whole contexts, {} objective, listening to itself",
    "cut_accuracy": "Accuracy from the {} symbols alone",
    "influence": "Influence on {}, nats",
}


def label_of(score: str, own: OwnMetrics | None = None) -> str:
    plain, _, question = score.partition("/")
    if question:
        return LABELS_OF_PARTS.get(plain, "Held-out, {}").format(question)
    stated = own[score]["label"] if own and score in own else LABELS.get(score)
    return str(stated or plain.replace("_", " ").capitalize())


def is_percentage(score: str, own: OwnMetrics | None = None) -> bool:
    if own and score in own:
        return bool(own[score]["percent"])
    return score.partition("/")[0] in PERCENTAGES


def as_text(
    score: str, mean: float, spread: float | None = None, own: OwnMetrics | None = None
) -> str:
    numbers = [mean] if spread is None else [mean, spread]
    if is_percentage(score, own):
        return " ± ".join(f"{100 * number:.1f}" for number in numbers) + "%"
    return " ± ".join(f"{number:.3f}" for number in numbers)
