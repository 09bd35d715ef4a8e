"""The physics paper as its page shows it."""

from emcomm_benchmarks.papers import PHYSICS_PAPER
from emcomm_benchmarks.papers.paper import Paper
from emcomm_benchmarks.papers.physics.causes import CAUSES
from emcomm_benchmarks.papers.physics.claims import CLAIMS, OTHER_FIGURES
from emcomm_benchmarks.papers.physics.figures import FIGURES, FILE_NAME
from emcomm_benchmarks.papers.physics.titles import TITLES

INTRODUCTION = """\
Senders watch short videos, and a receiver compares physical properties that no single frame shows.
We test the paper's five contributions, with the first two each split in two."""
DISCLOSURES = """\
- We follow the protocols as the authors ran them, which differ from the paper's text. The page of
  [gumbel-il](methods/gumbel.md#differences-from-the-authors-runs) lists where our runs differ.
- The authors' ramp and collision videos and features are not published, so ours are rebuilt from
  their description. CIFAR-100 has 6,000 of its 60,000 photographs here.
- No snapshot, receiver or seed of ours is chosen on held-out data. Where the paper did so, its
  figure is optimistic, and the experiment says so. A few rows apply the paper's rule in order to
  explain a gap. Their labels say that they are chosen on held-out data or leak, and no claim rests
  on them.
- Most rows have 5 to 20 seeds, about half as many as the paper's. The number was not fixed
  beforehand for all: three tests passed only after we had added seeds, up to the paper's counts.
- On the held-out cells one property gives away the other, so we also pair held-out with training
  scenes.
- Our own recipe ties with the paper's on four senders. With one sender it is far ahead, but there
  it [changes eight settings](methods/gumbel-plus.md).
- The oracle's lead on damping is on held-out pairs here, and on training pairs in the paper.
"""

PAPER = Paper(
    "The physics paper, claim by claim",
    INTRODUCTION,
    CLAIMS,
    CAUSES,
    DISCLOSURES,
    PHYSICS_PAPER,
    TITLES,
    always_shown=("test_accuracy", "mixed_accuracy", "posdis"),
    figures={FILE_NAME.format(n): f"Figure {n}. {text}" for n, (text, _) in FIGURES.items()},
    other_checks=OTHER_FIGURES,
)
