"""Maps that are one small network over a whole vector."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpc_evo.evolution.jit import outline
from hpc_evo.evolution.pool import copy_sites
from hpc_evo.maps.folding import Weights, stack
from hpc_evo.maps.layers import Layer, activations_for, forward, outputs_of
from hpc_evo.problems.definition import Reals
from hpc_evo.problems.encoding import Encoding

LEG_SCALE = 1000.0  # legs are divided by this for the networks


@outline
def _apply(
    genotype: Any, phenotype: Any, layers: tuple[Layer, ...], activations: Any, scale: float
) -> None:
    copy_sites(activations[0, 0], genotype, len(genotype))
    outputs = activations[forward(layers, activations, 1), 0]
    for site in range(len(phenotype)):
        phenotype[site] = outputs[site] * scale


def linear_denoiser(weights: Weights, genome: Reals) -> Encoding:
    """With no bias, scaling the legs down and up again cancels."""
    layers = stack(weights, "decoder", dtype=np.float64)
    return Encoding(genome, _apply, lambda: (layers, activations_for(layers, 1), 1.0))


def linear_bottleneck(weights: Weights) -> Encoding:
    encoder, decoder = (stack(weights, name, dtype=np.float64) for name in ("encoder", "decoder"))
    size = decoder[0].panels.shape[1]

    def encode(legs: NDArray[Any]) -> NDArray[Any]:
        return outputs_of(encoder, legs / LEG_SCALE, size)

    return Encoding(
        Reals(size), _apply, lambda: (decoder, activations_for(decoder, 1), LEG_SCALE), encode
    )
