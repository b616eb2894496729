"""One seed's share of the images, and the two ways in which the experiments scale them."""

from dataclasses import dataclass, replace

import numpy as np

from bounds.arrays import Floats
from simulations.training.cifar import Images

ROOM = 1 + 2.0**-30  # Dividing by the largest norm alone can leave an exact norm just above 1.


@dataclass(frozen=True, eq=False)
class Sample:
    """Flattened training images and all the test images, with labels ±1. Scalings are fitted on the former."""

    x: Floats
    y: Floats
    test_x: Floats
    test_y: Floats

    @classmethod
    def draw(cls, images: Images, n: int, rng: np.random.Generator) -> "Sample":
        """Up to n training images at random, and all the test images, with pixels in [0, 1]."""
        train, test = images.train, images.test
        chosen = rng.permutation(len(train.classes))[:n]
        x, test_x = (pixels.reshape(len(pixels), -1) / 255 for pixels in (train.pixels[chosen], test.pixels))
        return cls(x, train.labels[chosen], test_x, test.labels)

    def standardised(self) -> "Sample":
        """The sample scaled so that each colour channel has mean 0 and variance 1."""
        colours = self.x.reshape(-1, 3)
        spread = colours.std(axis=0)
        pixels = self.x.shape[1] // 3
        return self._mapped(np.tile(colours.mean(axis=0), pixels), np.tile(np.where(spread > 0, spread, 1), pixels))

    def in_unit_ball(self) -> "Sample":
        """The sample less its mean image, and divided by the largest norm."""
        mean = self.x.mean(axis=0)
        return self._mapped(mean, ROOM * float(np.linalg.norm(self.x - mean, axis=1).max() or 1))

    def _mapped(self, centre: Floats, unit: Floats | float) -> "Sample":
        return replace(self, x=(self.x - centre) / unit, test_x=(self.test_x - centre) / unit)
