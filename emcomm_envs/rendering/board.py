"""A round in three panels: what the senders see, what they say, and what the receiver answers."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.rendering.answers import Buttons, draw_answer
from emcomm_envs.rendering.area import Area
from emcomm_envs.rendering.canvas import MUTED, PAPER, RIGHT, RULE, WHITE, WRONG, Canvas
from emcomm_envs.rendering.messages import draw_messages
from emcomm_envs.rendering.moment import SCENE_NAMES, Moment, attribute_values, is_comparison
from emcomm_envs.rendering.referents import draw_referent, shows_its_attributes
from emcomm_envs.tasks.task import PADDING

# Multiples of 16, which video encoders want.
WIDTH, HEIGHT = 848, 416
MARGIN = 14
PANEL_GAP = 22
ROW_GAP = 16

Role = Literal["sender", "receiver"]


class Places(NamedTuple):
    """Where the board put the things that a person may point at."""

    messages: list[Area]
    choices: Buttons


def picture_of(moment: Moment) -> NDArray[np.uint8]:
    canvas = Canvas(WIDTH, HEIGHT)
    draw_board(canvas, canvas.area, moment)
    return canvas.frame()


def draw_board(canvas: Canvas, area: Area, moment: Moment, viewer: Role | None = None) -> Places:
    """Everything, or only what a ``viewer`` may see. A sender is the first scene's speakers."""
    game = moment.game
    weights = (11, 6, 7) if is_comparison(game) else (7, 8, 9)
    panels = area.inset(MARGIN).columns(weights, PANEL_GAP)
    many = len(game.senders) > 1
    titles = ("Senders see", "Messages") if many else ("Sender sees", "Message")
    seeing, saying, answering = (
        draw_panel(canvas, panel, title)
        for panel, title in zip(panels, (*titles, "Receiver answers"), strict=True)
    )
    for panel in panels[:2]:
        arrow = Area.around(panel.at(1 + PANEL_GAP / 2 / panel.width, 0.5), 8, 16)
        canvas.polygon([arrow.at(0, 0), arrow.at(1, 0.5), arrow.at(0, 1)], MUTED)

    scenes, speakers = len(game.dealer.scenes), game.senders_per_scene
    messages = []
    rows = zip(seeing.rows(scenes, ROW_GAP), saying.rows(scenes, ROW_GAP), strict=True)
    for scene, (sight, speech) in enumerate(rows):
        others = viewer == "sender" and scene > 0
        if others or viewer == "receiver":
            _draw_hidden(canvas, sight)
        else:
            _draw_scene(canvas, sight, moment, scene, viewer)
        if is_comparison(game):
            canvas.text(Area.around(sight.at(0.95, 0.1), 26, 26), SCENE_NAMES[scene], 20)
        if scene:
            rule = speech._replace(y=speech.y - ROW_GAP / 2)
            canvas.line([rule.at(0, 0), rule.at(1, 0)], RULE)
        if others:
            _draw_hidden(canvas, speech)
        elif moment.percepts is not None:
            percepts = moment.percepts[scene * speakers : (scene + 1) * speakers]
            messages += draw_messages(canvas, speech, game.channel, percepts)

    if viewer == "sender":
        _draw_hidden(canvas, answering)
        return Places(messages, {})
    answering, verdict = answering.cut(-28)
    if moment.reward is not None:
        canvas.text(verdict, moment.verdict, 18, RIGHT if moment.success else WRONG)
    return Places(messages, draw_answer(canvas, answering, moment))


def draw_panel(canvas: Canvas, area: Area, title: str) -> Area:
    """Returns the room below the title."""
    canvas.box(area, WHITE, RULE)
    heading, room = area.inset(10).cut(30)
    canvas.text(heading.cut(20)[0], title, 15, MUTED, "l")
    return room


def _draw_scene(
    canvas: Canvas, area: Area, moment: Moment, scene: int, viewer: Role | None
) -> None:
    game, dealt = moment.game, moment.dealt
    frames = sorted({frame for view in game.speaker_views for frame in view}) if viewer else None
    if game.dealer.distractors:
        area, below = area.cut(0.6 * area.height)
        heading, below = below.cut(24)
        canvas.text(heading, "and not", 13, MUTED)
        slots = slice(-game.dealer.distractors, None)
        shown = dealt.perspectives[slots][dealt.referents[slots] != PADDING]
        for cell, perspective in zip(below.grid(len(shown)), shown, strict=True):
            draw_referent(canvas, cell, game.world, perspective, frames)
    if not is_comparison(game):
        (area,) = area.rows(1, tallest=area.width)
    if viewer is None and not shows_its_attributes(game.world, dealt.perspectives[scene]):
        area, caption = area.cut(-24)
        canvas.text(caption, ", ".join(attribute_values(game, dealt.referents[scene])), 14)
    draw_referent(canvas, area, game.world, dealt.perspectives[scene], frames)


def _draw_hidden(canvas: Canvas, area: Area) -> None:
    canvas.box(area, PAPER)
    canvas.text(area, "?", 44, RULE)
