"""The receiver's choices, with the one that it made and the right one."""

import numpy as np

from emcomm_envs.adapters.actions import choices_of
from emcomm_envs.game import Game
from emcomm_envs.rendering.area import Area
from emcomm_envs.rendering.canvas import (
    CHOSEN,
    MUTED,
    RIGHT,
    RULE,
    WHITE,
    WRONG,
    Canvas,
    Colour,
    blend,
)
from emcomm_envs.rendering.moment import Moment, choice_name, is_comparison, plain
from emcomm_envs.rendering.referents import draw_referent, draw_token
from emcomm_envs.tasks.task import PADDING

MAX_CHOICES = 128
"""Of all questions together. Beyond it, only the given and the right answers are drawn."""

Buttons = dict[tuple[int, int], Area]
"""Where each (question, choice) is."""


def choice_counts(game: Game) -> list[int]:
    return list(map(int, choices_of(game.dealer.answer_space())))


def draw_answer(canvas: Canvas, area: Area, moment: Moment) -> Buttons:
    if moment.game.dealer.candidates:
        return _draw_candidates(canvas, area, moment)
    game, buttons = moment.game, {}
    counts, compares = choice_counts(game), is_comparison(game)
    rows = area.rows(len(counts), tallest=110 if compares else 90 + 10 * max(counts))
    for question, (row, name) in enumerate(zip(rows, game.dealer.questions, strict=True)):
        if moment.reward is not None and not moment.dealt.decided[question]:
            title = f"{plain(name)}: a tie"
        else:
            title = f"Which has more {plain(name)}?" if compares else f"Which {plain(name)}?"
        heading, row = row.cut(min(26, 0.4 * row.height))
        canvas.text(heading, title, 15)
        choices = [1, 0] if compares else list(range(counts[question]))
        if sum(counts) > MAX_CHOICES:
            choices = [choice for choice in choices if _mark(moment, question, choice)]
        if not choices:
            continue
        cells = row.grid(len(choices), aspect=1.6 if compares else 1, tallest=52)
        for cell, choice in zip(cells, choices, strict=True):
            mark = _mark(moment, question, choice)
            given = moment.answer is not None and moment.answer[question] == choice
            fill = blend(mark, WHITE, 0.8) if mark and given else WHITE
            canvas.box(cell.inset(-2) if mark else cell, fill, mark or RULE, 3 if mark else 1)
            if compares:
                canvas.text(cell, choice_name(game, choice), cell.height / 2)
            else:
                draw_token(canvas, cell.inset(cell.height / 12), choice)
            buttons[question, choice] = cell
    return buttons


def _draw_candidates(canvas: Canvas, area: Area, moment: Moment) -> Buttons:
    game, buttons = moment.game, {}
    slots = len(game.dealer.scenes) + np.arange(game.dealer.candidates)
    slots = slots[moment.dealt.referents[slots] != PADDING]  # padding comes last
    for choice, (cell, slot) in enumerate(zip(area.grid(len(slots), 0.85), slots, strict=True)):
        card, number = cell.cut(cell.width)
        perspective = moment.dealt.perspectives[slot]
        draw_referent(canvas, card, game.world, perspective, range(game.world.frames))
        if mark := _mark(moment, 0, choice):
            canvas.box(card, None, mark, 3)
        canvas.text(number, str(choice), 13, mark or MUTED)
        buttons[0, choice] = cell
    return buttons


def _mark(moment: Moment, question: int, choice: int) -> Colour | None:
    given = moment.answer is not None and moment.answer[question] == choice
    if moment.reward is None or not moment.dealt.decided[question]:
        return CHOSEN if given else None
    if moment.dealt.answers[question] == choice:
        return RIGHT
    return WRONG if given else None
