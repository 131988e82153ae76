"""The networks. Their parameters' names are part of the map file format."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from hpc_evo.maps.stretches import LEVELS


class Stack(nn.ModuleList):
    """Linear layers with ReLU between them."""

    def __init__(self, *sizes: int, bias: bool = True) -> None:
        super().__init__(nn.Linear(*pair, bias=bias) for pair in itertools.pairwise(sizes))

    def forward(self, values: Tensor) -> Tensor:
        for index, linear in enumerate(self):
            values = linear(values.relu_() if index else values)
        return values


def one_hot(symbols: Tensor, count: int) -> Tensor:
    """The symbol `count`, a blank beyond the string's ends, is all zeros."""
    return functional.embedding(symbols, torch.eye(count + 1, count, device=symbols.device))


class Compact(nn.Module):
    """Learns a symbol from its neighbours alone, then weighs in the symbol seen by Bayes' rule.

    The noise is known, so that is the best denoiser for what has been learned; and every window
    teaches it something, not just the quarter whose middle was redrawn.
    """

    def __init__(self, window: int, hidden: list[int], noise: float, frequencies: Tensor) -> None:
        super().__init__()
        self.symbols, self.middle = len(frequencies), window // 2
        self.layers = Stack((window - 1) * self.symbols, *hidden, self.symbols)
        likelihood = noise * frequencies[:, None] + (1 - noise) * torch.eye(self.symbols)
        self.register_buffer("evidence", likelihood.clamp(min=1e-30).log())

    def expected(self, windows: Tensor) -> Tensor:
        context = torch.cat([windows[:, : self.middle], windows[:, self.middle + 1 :]], 1)
        return self.layers(one_hot(context, self.symbols).flatten(1))

    def forward(self, windows: Tensor) -> Tensor:
        return self.expected(windows) + self.evidence[windows[:, self.middle]]


class Paper(nn.Module):
    """As published: 7,530,127 parameters for 27 symbols and a window of 15."""

    def __init__(self, window: int, symbols: int, wide: int = 9000, narrow: int = 100) -> None:
        super().__init__()
        self.symbols = symbols
        self.first = nn.Conv1d(symbols, wide, 3, padding=1)
        self.second = nn.Conv1d(wide, narrow, 5, padding=2)
        self.mixing = nn.Linear(narrow * window, narrow * window)
        self.output = nn.Linear(narrow * window, symbols)

    def forward(self, windows: Tensor) -> Tensor:
        values = one_hot(windows, self.symbols).transpose(1, 2)
        values = self.second(self.first(values).relu_()).relu_()
        return self.output(self.mixing(values.flatten(1)).tanh())


class StretchCoder(nn.Module):
    """Digits for a stretch, given what precedes it; then each symbol from those and its past."""

    def __init__(
        self, symbols: int, context: int, stretch: int, digits: int, hidden: list[int]
    ) -> None:
        super().__init__()
        self.symbols, self.context, self.stretch = symbols, context, stretch
        self.encoder = Stack((context + stretch) * symbols, *hidden, digits)
        self.decoder = Stack(context * symbols + stretch + digits, *hidden, symbols)

    def code(self, views: Tensor) -> Tensor:
        smooth = self.encoder(one_hot(views, self.symbols).flatten(1)).float().tanh()
        rounded = (smooth * (LEVELS // 2)).round() / (LEVELS // 2)
        return smooth + (rounded - smooth).detach()  # the gradient passes straight through

    def decode(self, views: Tensor, code: Tensor) -> Tensor:
        """[view, site of the stretch, symbol]"""
        pasts = one_hot(views[:, :-1].unfold(1, self.context, 1), self.symbols).flatten(2)
        places = torch.eye(self.stretch, device=views.device).expand(len(views), -1, -1)
        return self.decoder(
            torch.cat([pasts, places, code[:, None].expand(-1, self.stretch, -1)], 2)
        )

    def forward(self, views: Tensor) -> Tensor:
        return self.decode(views, self.code(views))


class LinearDenoiser(nn.Module):
    def __init__(self, length: int) -> None:
        super().__init__()
        self.decoder = Stack(length, length, bias=False)
        # The paper's U(0.005, 0.015) for 100 legs: nearly their mean, before any training.
        nn.init.uniform_(self.decoder[0].weight, 0.5 / length, 1.5 / length)

    def forward(self, legs: Tensor) -> Tensor:
        return self.decoder(legs)


class LinearBottleneck(nn.Module):
    def __init__(self, length: int, code: int) -> None:
        super().__init__()
        self.encoder, self.decoder = Stack(length, code), Stack(code, length)

    def forward(self, legs: Tensor) -> Tensor:
        return self.decoder(self.encoder(legs))
