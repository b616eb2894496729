"""A step of gradient descent in whole-array operations, and the numpy engine. The torch engine takes the same step."""

import numpy as np

from bounds.arrays import Array, Floats
from bounds.descent.dynamics import PLAIN
from simulations.engines.batch import Batch, Engine, normalise
from simulations.engines.program import NUMPY, TINY, Library, loss_program, rate_program

# An activation's program holds all its values at once, so it is given about this many inputs at a time.
AT_ONCE = 2**16


def array_step(batch: Batch, library: Library) -> "ArrayStep":
    """The step for a batch's dynamics."""
    return (ArrayStep if batch.dynamics == PLAIN else GeneralStep)(batch, library)


class ArrayStep:
    """Maps iterates (runs, m, d) and their t to the next ones, and to numbers (runs, columns) for `finish`.

    It changes no argument, and no line depends on a value. So it can be compiled, and a GPU can record it once and
    replay it without the host.
    """

    def __init__(self, batch: Batch, library: Library) -> None:
        self.xp, put = library.xp, library.put
        self.x, self.labels, self.rates = put(batch.x), put(batch.labels), put(batch.rates)
        self.signs = put(batch.signs[:, :, None])
        self.comparator = put(batch.signs[:, :, None] * batch.direction)
        self.at_once = AT_ONCE
        self.activate = batch.program.on_arrays(library)

    def __call__(self, w: Array, t: Array) -> tuple[Array, Array]:
        xp = self.xp
        (runs, m, d), n = w.shape, len(self.labels)
        outputs, slopes = self.layer((w.reshape(runs * m, d) @ self.x.T).reshape(runs, m, n), self.signs)
        margins = outputs * self.labels

        least = xp.amin(margins, 1)
        losses, shares, shift = self.weigh(margins, least)
        pulls = (self.labels * shares)[:, None, :] * self.signs
        pulls *= slopes
        descent = (pulls.reshape(runs * m, n) @ self.x).reshape(runs, m, d)
        sums = (
            losses.sum(1),
            shares.sum(1),
            xp.exp(least[:, None] - margins).sum(1),
            least,
            self.inner(w, w),
            self.inner(descent, w),
            self.inner(descent, descent),
            self.inner(w, self.comparator),
            self.inner(descent, self.comparator),
        )
        row = xp.stack(self.move(w, t, descent, sums, shift), 1)
        descent += w
        return descent, row

    def layer(self, inputs: Array, signs: Array) -> tuple[Array, Array]:
        """Σ_j a_j φ over the neurons, and φ′ at each input. The slopes may overwrite the inputs."""
        runs, m, n = inputs.shape
        if m > (count := max(1, self.at_once // (runs * n))):
            outputs = 0
            for block in (np.s_[:, j : j + count] for j in range(0, m, count)):
                part, inputs[block] = self.layer(inputs[block], signs[block])
                outputs += part
            return outputs, inputs
        values, slopes = self.activate(inputs)
        if values.ndim == 0:
            values = self.xp.broadcast_to(values, inputs.shape)
        return (signs * values).sum(1), slopes

    def weigh(self, margins: Array, least: Array) -> tuple[Array, Array, Array]:
        """ℓ and −ℓ′ at the margins, each times e^shift so that they do not underflow, and each run's shift."""
        xp = self.xp
        shift = least.clip(0.0, None)
        small = xp.exp(-abs(margins)).clip(TINY, None)
        scaled = xp.exp(shift[:, None] - margins.clip(0.0, None))
        tail = xp.log1p(small)
        return xp.where(margins < 0, tail - margins, scaled * (tail / small)), scaled / (1 + small), shift

    def move(self, w: Array, t: Array, descent: Array, sums: tuple[Array, ...], shift: Array) -> tuple[Array, ...]:
        """Turn `descent`, which is −∇L times n·e^shift, into the change of w, and return what is to be recorded."""
        descent *= (self.rates * self.xp.exp(-shift))[:, None, None]
        return sums

    def finish(self, rows: Array) -> None:
        """Turn what was recorded at many steps into `Column`s, in place."""
        normalise(rows, len(self.labels), self.xp)

    def inner(self, a: Array, b: Array) -> Array:
        return self.xp.linalg.vecdot(a.reshape(len(a), -1), b.reshape(len(b), -1))


class GeneralStep(ArrayStep):
    """The step for any loss, stepsize and weight decay."""

    def __init__(self, batch: Batch, library: Library) -> None:
        super().__init__(batch, library)
        dynamics, loss, n = batch.dynamics, batch.dynamics.loss, len(batch.labels)
        self.loss = None
        if dynamics.other_loss:
            self.loss = loss_program(loss.name, loss.phi, -loss.derivative_by_rules).on_arrays(library)
        self.rate = rate_program(dynamics.rate, n).on_arrays(library)
        self.decay = library.put(batch.rates * n * float(dynamics.decay)) if dynamics.decay != 0 else None

    def weigh(self, margins: Array, least: Array) -> tuple[Array, Array, Array]:
        if self.loss is None:
            return super().weigh(margins, least)
        xp = self.xp
        losses, shares, *exponents = self.loss(margins)
        if not exponents:
            return xp.broadcast_to(losses, margins.shape), xp.broadcast_to(shares, margins.shape), 0 * least
        shift = -xp.amax(exponents[0], 1)
        factors = xp.exp(exponents[0] + shift[:, None])
        return losses * factors, shares * factors, shift

    def move(self, w: Array, t: Array, descent: Array, sums: tuple[Array, ...], shift: Array) -> tuple[Array, ...]:
        xp, n = self.xp, len(self.labels)
        rate, shifted_rate = self.rate(t, shift, *sums)
        descent *= (self.rates * shifted_rate)[:, None, None]
        if self.decay is not None:
            descent -= (self.decay * rate)[:, None, None] * w
        # `normalise` knows only the logistic loss's shift.
        risk, potential, exp_risk, least, norm, radial, gradient, align, pull = sums
        logs = xp.log(risk / n) - shift, xp.log(exp_risk / n) - least
        return logs[0], potential / risk, logs[1], least, norm, radial / risk, gradient / risk**2, align, pull / risk

    def finish(self, rows: Array) -> None:
        pass


class NumpyEngine(Engine):
    """The engine that runs an `ArrayStep` in numpy.

    It starts at once, and leaves the two matrix products of a step to BLAS.
    """

    def __init__(self, batch: Batch) -> None:
        self.w, self.t = np.ascontiguousarray(batch.start), np.zeros(len(batch.start))
        self.step = array_step(batch, NUMPY)

    def advance(self, rows: Floats, iterates: Floats | None, begin: int) -> None:
        with np.errstate(all="ignore"):
            for i in range(begin, rows.shape[2]):
                if iterates is not None:
                    iterates[:, i] = self.w
                self.w, rows[:, :, i] = self.step(self.w, self.t)
                self.t += 1
        self.step.finish(rows[:, :, begin:])
