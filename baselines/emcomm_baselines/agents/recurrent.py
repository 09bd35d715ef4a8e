"""The field's standard agent: it reads and writes messages one symbol at a time."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from emcomm_baselines.agents.arithmetic import Linear
from emcomm_baselines.agents.cells import CELLS
from emcomm_baselines.agents.encoders import Encoder
from emcomm_baselines.agents.heads import answer_head
from emcomm_baselines.agents.histories import Histories
from emcomm_baselines.training.seen import Action, Seen
from emcomm_baselines.training.spec import AgentSpec
from emcomm_envs.checks import check_choice, check_count

MEMORY = "recurrent"


class RecurrentAgent(nn.Module):
    """A sender, a receiver or both, for any role of a game over symbols.

    What it is dealt sets its first state. In each turn it reads the news, a position at a time:
    the messages of one turn side by side, and beside the first what it last said itself. From the
    state after that it answers, and it speaks, reading each symbol back to choose the next.

    Args:
        spec: That of the role, as the toolkit gives it.
        cell: ``"gru"``, ``"lstm"`` or ``"transformer"``.
        hidden: The size of its state.
        embedding: The size of each symbol's vector.
        explores: Whether an answer in a ``Box`` is drawn, as learning it from rewards needs.

    >>> sender, _ = emcomm_baselines.AgentSpec.all_of(emcomm_envs.make_game("emcomm/signal-v0"))
    >>> agent = RecurrentAgent(sender, "lstm", hidden=32)
    """

    def __init__(
        self,
        spec: AgentSpec,
        cell: str = "gru",
        hidden: int = 64,
        embedding: int = 16,
        explores: bool = False,
    ) -> None:
        super().__init__()
        check_choice("cell", cell, CELLS)
        check_count("hidden", hidden)
        check_count("embedding", embedding)
        _check_symbols(spec)
        self.spec = spec
        self._news = [_by_turn(spec, *span) for span in pairwise((0, *spec.heard))]
        """For each step, the slots of ``seen.messages`` that are new."""
        self._voices = max(slots.stop - slots.start for news in self._news for slots in news)
        vocabularies = [spec.layout["messages"][-1] for _ in range(self._voices)]
        vocabularies += spec.message_shape[1:]
        self._vocabularies = tuple(vocabularies)

        self.encoder = Encoder(spec, hidden)
        self.embeddings = nn.ParameterList(torch.randn(size, embedding) for size in vocabularies)
        self.cell = CELLS[cell](embedding * len(vocabularies), hidden)
        self.next_symbol = Linear(hidden, spec.message_shape[1]) if spec.message else None
        self.head = answer_head(spec, hidden, explores) if spec.answer else None

    def forward(self, seen: Seen) -> Action:
        if MEMORY not in seen.memory:
            first, rows = self.encoder.distinct(seen)
            tables = list(self.embeddings)
            embedding = torch.block_diag(*tables) if len(tables) != 1 else tables[0]
            seen.memory[MEMORY] = 0, Histories(self.cell.start(first), rows), embedding
        unread, histories, embedding = seen.memory[MEMORY]
        for step in range(unread, seen.step + 1):
            said = _said_before(seen, step)
            for slots in self._news[step]:
                histories, said = self._read(histories, embedding, seen, slots, said), None
        seen.memory[MEMORY] = seen.step + 1, histories, embedding
        return Action(
            self._speak(histories, embedding, seen) if seen.speaks else None,
            self.head(histories.output(), seen) if self.head and seen.answers else None,
        )

    def _read(
        self, histories: Histories, embedding: Tensor, seen: Seen, slots: slice, said: Tensor | None
    ) -> Histories:
        """A turn without news reads one blank, which serves as the start symbol."""
        spec, news, columns = self.spec, [], sum(self._vocabularies)
        if seen.messages is not None:
            heard = seen.messages[:, slots].unbind(1)
            news = [(x, voice * x.shape[2], spec.heard_eos) for voice, x in enumerate(heard)]
        if said is not None:
            news.append((said, columns - said.shape[2], spec.eos))
        if not news:
            blank = embedding.new_zeros(seen.batch_size, 0)
            return histories.read(self.cell, blank, embedding[:0], ())

        length = max(message.shape[1] for message, _, _ in news)
        placed = [_placed(x, length, column, columns) for x, column, _ in news]
        going_on: list[Tensor | None] = [None] * length
        if any(eos is not None for _, _, eos in news):
            each = torch.stack([_going_on(message, eos, length) for message, _, eos in news])
            going_on[1:] = each.amax(0).unbind(1)[1:]
        vocabularies = self._vocabularies if seen.temperature is None else None
        for symbols, moves in zip(sum(placed[1:], placed[0]).unbind(1), going_on, strict=True):
            histories = histories.read(self.cell, symbols, embedding, vocabularies, moves)
        return histories

    def _speak(self, histories: Histories, embedding: Tensor, seen: Seen) -> Tensor:
        assert self.next_symbol
        length, vocab_size = self.spec.message_shape
        own = embedding[-vocab_size:] if self._voices else embedding
        vocabularies = (vocab_size,) if seen.temperature is None else None
        logits = [histories.output(self.next_symbol)]
        for position in range(length - 1):
            symbols = seen.choose(logits[-1], position)
            histories = histories.read(self.cell, symbols, own, vocabularies)
            logits.append(histories.output(self.next_symbol))
        return torch.stack(logits, 1)


def _by_turn(spec: AgentSpec, start: int, stop: int) -> list[slice]:
    """Those slots, parted by the turns in which their messages were sent."""
    between = (count for count in spec.arrivals if start < count < stop)
    return [slice(*span) for span in pairwise((start, *between, stop))]


def _said_before(seen: Seen, step: int) -> Tensor | None:
    """Its own message in the step before this one."""
    spoke = [speaks for speaks, _ in seen.spec.turns[:step]]
    return seen.said[:, sum(spoke) - 1] if seen.said is not None and any(spoke[-1:]) else None


def _placed(message: Tensor, length: int, column: int, columns: int) -> Tensor:
    """One-hot symbols in their own columns of a wider and longer table."""
    margins = column, columns - column - message.shape[2], 0, length - message.shape[1]
    return functional.pad(message, margins) if any(margins) else message


def _going_on(message: Tensor, eos: int | None, length: int) -> Tensor:
    """How far a message, as it is perceived, lasts up to each position: ``(batch, length, 1)``."""
    ends = torch.zeros_like(message[..., :1]) if eos is None else message[..., eos, None]
    return _placed(1 - ends.cumsum(1) + ends, length, 0, 1)


def _check_symbols(spec: AgentSpec) -> None:
    message, heard = spec.message, spec.layout.get("messages")
    speaks_symbols = not message or (len(message.shape) == 1 and len(set(message.choices)) == 1)
    if not speaks_symbols or (heard and len(heard) != 3):
        raise ValueError(f"A RecurrentAgent needs channels of symbols, and {spec.name} has others.")
