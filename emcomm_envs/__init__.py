"""Referential games for emergent-communication research, for PettingZoo and Gymnasium."""

from emcomm_envs.adapters.wrappers import Population, UniformSpaces
from emcomm_envs.channels.continuous import Continuous
from emcomm_envs.channels.pictures import Drawing, Pixels
from emcomm_envs.channels.symbols import Symbols
from emcomm_envs.evaluation import Evaluation, evaluate, language
from emcomm_envs.game import Game
from emcomm_envs.registry import (
    ids,
    make,
    make_aec,
    make_batched,
    make_game,
    make_sb3,
    make_seat,
    make_seat_vec,
    register,
    scripted,
)
from emcomm_envs.tasks.comparison import Comparison, Question
from emcomm_envs.tasks.discrimination import Discrimination
from emcomm_envs.tasks.reconstruction import Reconstruction
from emcomm_envs.worlds.world import World

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "Continuous",
    "Discrimination",
    "Drawing",
    "Evaluation",
    "Game",
    "Pixels",
    "Population",
    "Question",
    "Reconstruction",
    "Symbols",
    "UniformSpaces",
    "World",
    "evaluate",
    "ids",
    "language",
    "make",
    "make_aec",
    "make_batched",
    "make_game",
    "make_sb3",
    "make_seat",
    "make_seat_vec",
    "scripted",
]

register()
