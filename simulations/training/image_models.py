"""The set-ups that train on images: the MLP of Figure 1, and the two-layer network of Figures 2(d–f) and 3."""

from pathlib import Path

import numpy as np

from bounds.activations import SOFTPLUS, leaky
from simulations.data.dataset import Dataset
from simulations.problem import Network, balanced
from simulations.training import library, two_layer
from simulations.training.cifar import Images, Sample
from simulations.training.history import Probe, Run
from simulations.training.train import Checkpoint, Model

HIDDEN, MLP_STEPSIZES = (200, 200, 200), (0.005, 0.2)
NETWORK, ETAS = Network(leaky(SOFTPLUS), balanced(40)), (1_000, 10_000, 100_000)
ACCURACY_RATIO, SHARPNESS_RATIO = 1.1, 1.4
SHARPNESS_COST = 18

_DESCRIPTIONS = {
    "mlp": f"GELU, hidden widths {HIDDEN}, stepsizes {MLP_STEPSIZES}",
    "two-layer": f"{NETWORK.activation.name}, width {NETWORK.width}, eta {ETAS}",
}


def mlp(images: Images, n: int, seed: int, sharpness: bool, device: str) -> Model:
    """Figure 1's MLP on n standardised images, with a run for each of MLP_STEPSIZES."""
    from simulations.training.mlp import Mlp

    rng = np.random.default_rng(seed)
    sample = Sample.draw(images, n, rng).standardised()
    return Mlp(sample, HIDDEN, MLP_STEPSIZES, seed, rng, sharpness=sharpness, device=device)


def network(images: Images, n: int, seed: int, sharpness: bool, device: str) -> two_layer.TwoLayer:
    """The two-layer network on n images in the unit ball, with a run for each of ETAS."""
    rng = np.random.default_rng(seed)
    sample = Sample.draw(images, n, rng).in_unit_ball()
    data, test = Dataset(images.name, sample.x, sample.y), Dataset(images.name, sample.test_x, sample.test_y)
    start = rng.standard_normal((NETWORK.width, data.d)) / np.sqrt(data.d)
    arrays = library.on(device)
    probes = {"accuracy": Probe(two_layer.Gauge(NETWORK, test, arrays).accuracy, ACCURACY_RATIO)}
    if sharpness:
        probes["sharpness"] = Probe(two_layer.Gauge(NETWORK, data, arrays).sharpness, SHARPNESS_RATIO, SHARPNESS_COST)
    runs = [Run(f"η = {eta:,}", seed, NETWORK.width * eta, start, probes) for eta in ETAS]
    return two_layer.TwoLayer(data, NETWORK, runs, device)


def checkpoint(folder: Path, model: str, images: Images, n: int, seed: int) -> Checkpoint:
    """The file for one seed of the model "mlp" or "two-layer"."""
    setup = {"model": _DESCRIPTIONS[model], "images": images.fingerprint, "training images": n, "seed": seed}
    return Checkpoint(folder / f"{model}-seed-{seed}.npz", setup)
