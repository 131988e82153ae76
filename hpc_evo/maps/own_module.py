"""A map made of a user's own torch module. Unlike all others, it needs torch wherever it runs."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpc_evo.errors import InputError
from hpc_evo.evolution.jit import kernel
from hpc_evo.maps.dense import code_units, features, read_phenotype, units_of
from hpc_evo.maps.folding import Weights
from hpc_evo.problems.definition import Genome, Reals
from hpc_evo.problems.encoding import Encoding
from hpc_evo.problems.own.blame import blame, place_of
from hpc_evo.problems.own.user_module import import_afresh

_read_phenotype = kernel(read_phenotype)


def build(reference: str, size: int, is_bottleneck: bool) -> tuple[Any, Any, int, str]:
    """The encoder (or None), the decoder, the code's size, and the file's content."""
    torch, found = importlib.import_module("torch"), import_afresh(reference, "network")
    try:
        made = found.value(size)
        encoder, decoder = made if is_bottleneck else (None, made)
        with torch.no_grad():
            code = (
                encoder.eval()(torch.zeros(2, size))
                if encoder is not None
                else torch.zeros(2, size)
            )
            shape = tuple(decoder.eval()(code).shape)
    except Exception as error:
        raise InputError(blame(error, place_of(found.value))) from None
    if shape != (2, size):
        raise InputError(
            f"{place_of(found.value)}: the network turns shape {(2, size)} into {shape}"
        )
    return encoder, decoder, code.shape[1], found.content()


def own_module_map(weights: Weights, genome: Genome, settings: Any) -> Encoding:
    torch, out = (
        importlib.import_module("torch"),
        units_of(genome, weights["centre"], weights["spread"]),
    )
    is_bottleneck = settings["map"] == "bottleneck"
    encoder, decoder, size, content = build(settings["network"], len(out.centre), is_bottleneck)
    if content != settings["network_content"]:
        raise InputError(f"{settings['network']} has changed since the map was trained")
    for prefix, module in (("encoder.", encoder), ("decoder.", decoder))[not is_bottleneck :]:
        own = {
            k.removeprefix(prefix): torch.tensor(v)
            for k, v in weights.items()
            if k.startswith(prefix)
        }
        module.load_state_dict(own)
    into = code_units(weights, size) if is_bottleneck else out

    def through(module: Any, inputs: NDArray[Any]) -> NDArray[Any]:
        """A row at a time, so that no batch changes the rounding."""
        with torch.no_grad():
            return np.array([module(torch.tensor(row[None]).float())[0].numpy() for row in inputs])

    def express(genotype: NDArray[Any], phenotype: NDArray[Any]) -> None:
        _read_phenotype(out, through(decoder, features(into, genotype[None]))[0], phenotype)

    def encode(phenotypes: NDArray[Any]) -> NDArray[Any]:
        if not is_bottleneck:
            return phenotypes
        return np.asarray(through(encoder, features(out, phenotypes)) * into.spread + into.centre)

    return Encoding(
        Reals(size) if is_bottleneck else genome, express, tuple, encode, in_python=True
    )
