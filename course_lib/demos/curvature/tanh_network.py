"""A one-hidden-layer tanh network, trained on two samples that differ in one target."""

from functools import lru_cache

import numpy as np

import course_lib as cl
from course_lib.theory.arrays import Array

# ETA·UNIT_COUNT < 2, so a step on the last layer is nonexpansive.
UNIT_COUNT, EPOCH_COUNT, ETA = 12, 40, 0.15
INPUTS, REPLACED_INDEX = np.linspace(-2, 2, 10), 6
TARGETS = np.array([np.sin(2 * INPUTS), np.sin(2 * INPUTS)])  # on S, and on S'
TARGETS[1, REPLACED_INDEX] *= -1


def predict_targets(w: Array, x: Array) -> Array:
    input_weights, biases, output_weights = w
    return np.tanh(np.outer(x, input_weights) + biases) @ output_weights


@lru_cache(maxsize=8)
def train_coupled_networks(seed: int, both_layers: bool) -> tuple[Array, Array]:
    """Return the index sequence and the weights, indexed by [step, parameter, sample, unit].

    The parameters are the input weights, the biases and the output weights, in that order.
    """
    rng = np.random.default_rng(seed)
    index_sequence = cl.Reshuffling().draw(len(INPUTS), EPOCH_COUNT * len(INPUTS), seed=rng)[0]
    initial_weights = rng.normal(size=(3, UNIT_COUNT)) * [[1], [1], [0.1]]
    input_weights, biases, output_weights = np.stack([initial_weights, initial_weights], axis=1)
    path = [(input_weights, biases, output_weights)]
    for x, y in zip(INPUTS[index_sequence], TARGETS.T[index_sequence, :, None], strict=True):
        hidden = np.tanh(input_weights * x + biases)
        residual = (hidden * output_weights).sum(axis=1, keepdims=True) - y
        # η times the derivative of the Huber loss.
        output_step = ETA * np.minimum(0.5, np.maximum(-0.5, residual))
        if both_layers:
            hidden_step = output_step * output_weights * (1 - hidden * hidden)
            input_weights, biases = input_weights - hidden_step * x, biases - hidden_step
        output_weights = output_weights - output_step * hidden
        path.append((input_weights, biases, output_weights))
    return index_sequence, np.array(path)
