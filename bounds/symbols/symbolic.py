"""The symbols and operators that only definitions and derivations use. No run measures them, so no claim has them."""

from typing import ClassVar

from bounds.symbols.operators import Operator
from bounds.symbols.quantity import Quantity


class Symbolic(Quantity):
    """A quantity that is reasoned about and never measured."""


class WeightVector(Symbolic):
    """A vector of the shape of the weights. One that you declare stands for any such vector."""


class DataVector(Symbolic):
    """A vector of the shape of a sample, or of one neuron's weights. One that you declare stands for any."""


class SymbolicOperator(Operator):
    """An operator that is reasoned about and never evaluated. `template` typesets it."""

    nargs = 1
    template: ClassVar[str]


class inner(SymbolicOperator):
    """`inner(U, V)` is the inner product of two vectors of one shape."""

    nargs = 2
    template = r"\left\langle %s, %s \right\rangle"


class norm(SymbolicOperator):
    """The Euclidean norm of a vector."""

    template = r"\left\| %s \right\|"


class block(SymbolicOperator):
    """The part of a weight vector that belongs to neuron j."""

    template = r"{\left[%s\right]}_j"


class neuron_mean(SymbolicOperator):
    """The mean of a per-neuron quantity."""

    template = r"\operatorname{mean}_j\left[%s\right]"


class phi(SymbolicOperator):
    """φ, the activation."""

    template = r"\phi\left(%s\right)"


class d_phi(SymbolicOperator):
    """φ′, which at a kink is one of the two slopes."""

    template = r"\phi'\left(%s\right)"


class f_at(SymbolicOperator):
    """The output on sample i at the given weights."""

    template = r"f_i\left(%s\right)"


class grad_f_at(SymbolicOperator):
    """The gradient of the output on sample i at the given weights."""

    template = r"\nabla f_i\left(%s\right)"


class grad_L_at(SymbolicOperator):
    """The gradient of the risk at the given weights."""

    template = r"\nabla L\left(%s\right)"


class after(SymbolicOperator):
    """The value of a quantity one step later."""

    template = r"{\left[%s\right]}^{+}"


class at_weights(SymbolicOperator):
    """`at_weights(e, V)` is e with V in the place of w."""

    nargs = 2
    template = r"{\left[%s\right]}_{w = %s}"


class at_sample(SymbolicOperator):
    """`at_sample(e, k)` is e at sample k, which is a whole number from 1 or `worst(…)`."""

    nargs = 2
    template = r"{\left[%s\right]}_{i = %s}"


class worst(SymbolicOperator):
    """The first sample at which a per-sample quantity is least."""

    template = r"\operatorname{argmin}_i\left[%s\right]"
