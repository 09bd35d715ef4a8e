"""Why rows differ from the physics paper's, as far as we know."""

from emcomm_benchmarks.papers.paper import Cause
from emcomm_benchmarks.papers.physics.titles import linked

OVERCOMPLETE = [f"ramp-overcomplete-{size}" for size in ("2x5", "4x5", "2x10", "6x3")]
HELD_OUT_CHOICE = "ramp-overcomplete-held-out-choice"
CIFAR = [f"cifar-six-{x}" for x in ("symbols", "holistic", "short", "long", "reweighted", "oracle")]

CAUSES = (
    Cause(
        "The backbone controls had other rules",
        "The paper trained DINOv2-L and the 48 frames without pretraining, and scored them with "
        "ties, unlike the rows that it compares them with. We keep one protocol, and then both do "
        "as well as DINOv2-S. The authors' own code for 48 frames gave 71.8% on 24 frames too, so "
        "the number of frames is not what lowered it.",
        {"collision-large": (), "collision-48-frames": ()},
    ),
    Cause(
        "Our flat drops are harder",
        "The authors' generator is lost, so we rebuilt the scene from their log, and keep it so. "
        "On their published features the same code agrees with them: see "
        f"{linked('flat-drop-authors-oracle')} and {linked('flat-drop-authors-transfer')}. Their "
        "ball seems to leave the frame. In a one-off check, starting ours 0.9 m to the side raised "
        "the oracle to 46.6% and the transfer to 47%.",
        {"flat-drop": (), "flat-drop-oracle": (), "ramp-reuse": ("flat_drop", "untrained")},
    ),
    Cause(
        "Zeroing costs less here, for a reason that we know only in part",
        "The paper's figures are of one sender, the most compositional of five, and of receivers "
        "that were kept at their best held-out check. We use every seed's sender and the last "
        "receiver, which starts 6 points lower and so has less to lose. The choice of sender is "
        "not the whole cause: by the paper's rule, [the two senders that it "
        "picks](#other-figures-across-seeds) lose about half as much as theirs. Nor are tied "
        "pairs, on which we train as they do. We have not tried their choice of receiver.",
        {"ramp-reuse": ("drop_without", "cross_property")},
    ),
    Cause(
        "Senders collapse without pretraining",
        "Many of our seeds say only friction, and then score below chance on the held-out cells. "
        "About half of the gap is our features, and half is the paper's choice of a snapshot on "
        "held-out pairs. In a one-off check the authors' own trainer collapsed on our features "
        "too, and then reported 48% where choosing on training pairs gave 22%. Of their 80 stored "
        f"runs, 14 collapse. [One experiment](#{HELD_OUT_CHOICE}) scores a training by both rules.",
        dict.fromkeys(OVERCOMPLETE, ()),
    ),
    Cause(
        "The paper's claims on TopSim are not in its stored runs",
        "Its correlation of Eq. 2 with TopSim is over 60 runs that include the control with one "
        "symbol. Its authors' 80 seeds of this condition give −0.50. In them, TopSim against "
        "accuracy gives −0.21, and compositional seeds have a TopSim that is lower by 0.022. Our "
        "intervals hold all three.",
        {"ramp-one-sender": ("topsim",)},
    ),
    Cause(
        "The paper's PosDis varies widely between seeds",
        "With one sender, Eq. 2 ranges from near 0 to near 1, and shuffled messages already score "
        "0.3. The paper's gain from iterated learning rests on 20 seeds without it, at p = 0.04. "
        "Our seeds without it score almost as we do with it, but they are still too few to rule "
        "out most of that gain, which would take about 80. Nor do we know why our "
        "LazImpa seeds lie at the level of shuffled messages and theirs below it, or why Eq. 2 "
        "says less about our accuracy than about theirs. The accuracies themselves do not differ, "
        "nor does the share of compositional seeds with iterated learning.",
        dict.fromkeys(
            ("ramp-one-sender", "ramp-no-iterated-learning", "ramp-lazimpa"), ("posdis",)
        ),
    ),
    Cause(
        "The paper's BosDis is not the stored one",
        "Its authors' stored results give 0.864 for V-JEPA 2 and 0.787 for DINOv2-S, and our "
        "intervals hold both.",
        dict.fromkeys(("collision-vjepa2-four-senders", "collision-four-senders"), ("papers_bos",)),
    ),
    Cause(
        "The paper reads its messages by other rules",
        "It fixes by hand which positions carry which property, and partly wrongly; we find them "
        "on the training scenes, so they gain more. It also forgives a prediction one fall as the "
        "speed rises, and we none. By its rule, even a collapsed run of theirs scored 100%.",
        {"collision-vjepa2-messages": ("gain_from", "monotonic")},
    ),
    Cause(
        "Our steps are all finite",
        "The authors skip about 12 steps a run with six symbols and 38 with one, of 12,800, "
        "because they are not finite. We skip such steps too, but have met none here, so one large "
        "vocabulary does not by itself make training unstable. They drew their Gumbel noise with "
        "torch on Apple's GPU, which we suspect but could not try.",
        dict.fromkeys(CIFAR, ("skipped_steps",)),
    ),
    Cause(
        "We have a tenth of the photographs",
        "With 6,000 photographs the agents overfit. The oracles fall short as well, while the "
        "nearest features, which learn nothing, match the paper.",
        dict.fromkeys(["cifar-two", "cifar-categories", *CIFAR], ()),
    ),
    Cause(
        "The paper's probe had seen its test objects",
        "It draws new test objects for this probe, so the sender had trained on 86 to 90% of the "
        "probe's test clips. With their probe and splits, our messages gave 73 to 78% in a one-off "
        "check, which [an experiment](#physics101-spring-leaking-probe) repeats.",
        {"physics101-spring": ("mass_bin",)},
    ),
    Cause(
        "Our senders say a little more about damping",
        "The order of the three positions is arbitrary, and averaged over them the gap is 0.08 "
        "nats. Part of it is one seed of our ten that says nothing about elasticity; without that "
        "seed it is 0.06. We ruled out the motion, as our balls travel [as far as the authors' "
        "log says](games/ramp_damping.md#notes), and our oracle's lead on damping is like theirs. "
        "That leaves the pictures, which come from another renderer; theirs are not published.",
        {"ramp-damping": ()},
    ),
)
