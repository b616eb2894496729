"""The setting of the claims about descent, as a paper's preliminaries set it out, with the declared formulas."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from string import Formatter
from typing import Any, NamedTuple

from sympy import Basic, Expr, Mul

from bounds.catalog import BUILT_IN_ASSUMPTIONS, PAPER
from bounds.claim import Assumption, Claim, Premise
from bounds.credit import AUTHORS
from bounds.descent import definitions
from bounds.descent.definitions import BLOCKS, EQUATIONS, NETWORK_EQUATIONS, comparator, grad_L, step, w
from bounds.descent.dynamics import BUDGET, LOGISTIC, Dynamics
from bounds.descent.vocabulary import QUANTITIES, L, b, q_i, stepsize
from bounds.errors import InputError
from bounds.formula import parse
from bounds.formula.printer import FOR_EVERY, latex
from bounds.symbols.functions import loss, sigmoid, softplus
from bounds.symbols.operators import quantified
from bounds.symbols.symbolic import NUMBER, block, sort_of
from bounds.text import listed
from bounds.values import NAMED
from verify.report.statement import LabelledFormula, definition, explained

_SYMBOLS = {
    **{name: (each.latex, each.meaning) for name, each in (QUANTITIES | definitions.QUANTITIES).items()},
    "T": (BUDGET.latex, BUDGET.meaning),
    "predictor": ("f", "the predictor"),
    "d": ("d", "the dimension of the points"),
    "i": ("i", "the index of a sample"),
    "j": ("j", "the index of a neuron"),
    "mean_i": (r"\operatorname{mean}_i", "the mean over the samples"),
    "mean_j": (r"\operatorname{mean}_j", "the mean over the neurons"),
    "phi": (r"\phi", "the activation"),
    "w_j": ("w_j", "the weights of neuron j"),
    "w_1": ("w_1", "the weights after one step"),
    "w_t": ("w_t", "the weights at step t"),
    "next": ("X^{+}", "a quantity one step later"),
    "change": (r"\Delta", "the increment over one exact step"),
}


class Paragraph(NamedTuple):
    """Words with formulas among them, and then displayed formulas. A formula with a `symbol` defines that."""

    title: str
    pieces: list[str | LabelledFormula]
    displays: list[LabelledFormula]

    @property
    def definitions(self) -> list[LabelledFormula]:
        return [each for each in (*self.pieces, *self.displays) if not isinstance(each, str) and each.symbol]


def paragraphs(
    claims: Iterable[Claim] = (), losses: Sequence[str] = (LOGISTIC.name,), runs: Sequence[Mapping[str, Any]] = ({},)
) -> list[Paragraph]:
    """The setting of claims that were judged under these `losses`, on runs with these facts."""
    has_scale = any(b in claim.parts for claim in claims) or any(run.get("b") not in (None, 1) for run in runs)
    functions = [each(q_i) for each in (loss, softplus, sigmoid) if LOGISTIC.name in losses]
    scale = _paragraph(
        "Scale",
        r"A network with the scale {b} has the output {:b f}, and counts as one with the activation {:b \phi}. The "
        f"claims of {AUTHORS} see it with the activation bφ(z/b), the weights bw and the stepsize b²η̃, with which it "
        "takes the same steps.",
    )
    return [
        _paragraph(
            "Data",
            r"There are {n} samples. Sample {i} is a point {x_i} of dimension {d} with the label {y:= \pm 1}, and "
            "{mean_i} is the mean over the samples. Norms and inner products are Euclidean.",
        ),
        _paragraph(
            "Network",
            r"A predictor {predictor} with the weights {w} has the output {f:= f(w; x_i)} on sample {:i}, and "
            r"{:\nabla} is the gradient in {:w}. A claim is about any predictor that meets its assumptions. A "
            "two-layer network has {m} neurons and an activation {phi} with the slope {:\\phi'}. "
            "Neuron {j} has the weights {w_j} and the "
            r"outer sign {a_j:= \pm 1}. The signs are frozen: only {:w}, which stacks the neurons’ weights, is "
            "trained. A subscript {:j} takes a neuron’s part of such a vector. With {mean_j} for the "
            "mean over the neurons, the network is",
            latex(NETWORK_EQUATIONS["network"]),
            definitions.z_ij,
        ),
        *([scale] if has_scale else []),
        _paragraph("Loss", "The risk {:L} is the mean loss of the margins {:q_i}:", q_i, *under(L, losses), *functions),
        _update(runs),
        _paragraph(
            "Separation",
            "If the data are linearly separable, {direction} is a unit vector along which they have the margin "
            "{gamma:> 0}. The weights {comparator} give each neuron that vector, with the neuron’s sign:",
            latex(conditions(BUILT_IN_ASSUMPTIONS["3"])[0]),
            f"{latex(block(comparator))} = {_scaled(BLOCKS[comparator])}{FOR_EVERY['j']}",
        ),
    ]


def under(part: Basic, losses: Sequence[str]) -> list[LabelledFormula]:
    """The definitions of a part of a formula: one for each of the losses, if it depends on that."""
    found = [(name, Dynamics.of(name).meanings.get(part)) for name in losses]
    terms = (
        explained(part) if value is None else definition(part.latex, value, f"{part.meaning}, for the loss {name}")
        for name, value in found
    )
    return [*dict.fromkeys(filter(None, terms))]


def _update(runs: Sequence[Mapping[str, Any]]) -> Paragraph:
    """Descent as the runs had it. Facts that say nothing of it are those of plain descent."""
    rates, decays, rules = ([*dict.fromkeys(run.get(key) for run in runs)] for key in ("rate", "weight_decay", "rule"))
    steps = [-stepsize * (grad_L + _read(decay) * w) if decay else step.definition for decay in decays]
    schedules = [_read(rate) for rate in rates if rate]
    differences = {
        "the stepsize follows a formula": schedules,
        "{T} is the number of steps": any(each.has(BUDGET) for each in schedules),
        "the step has weight decay": any(decays),
        **{"the update is " + rule.replace("{", "{{").replace("}", "}}"): True for rule in rules if rule},
    }
    how = "Gradient descent has a constant stepsize {stepsize}."
    if said := listed(words for words, applies in differences.items() if applies):
        how = f"The stepsize is {{stepsize}}. In runs of this report, {said}. A derivation, or a claim that assumes "
        how += "plain descent, does not cover such a run."
    return _paragraph(
        "Descent",
        "Training starts from {w_0} and goes on to {w_1} and so forth. A quantity is taken at step {t}, where {:w} is "
        "{w_t}. We write {next} for a quantity’s value one step later, and {change} for its increment over "
        f"that step. {how} Many bounds are stated in {{eta}}, the stepsize divided by the width:",
        *(f"{step.latex} = {_scaled(each)}" for each in steps if not all(rules)),
        latex(EQUATIONS["stepsize"]),
        *(f"{stepsize.latex} = {latex(each)}" for each in schedules),
    )


def _scaled(vector: Expr) -> str:
    """A multiple of a vector in LaTeX, with the number first."""
    number, rest = (Mul(*(f for f in vector.args if (sort_of(f) == NUMBER) == first)) for first in (True, False))
    return latex(number) + (rf" \left({latex(rest)}\right)" if rest.is_Add else f" {latex(rest)}")


def _read(text: str) -> Basic:
    try:
        return parse(text, {**NAMED, BUDGET.name: BUDGET})
    except InputError:  # It has a name of the user's own.
        return parse(text)


def _paragraph(title: str, text: str, *displays: Basic | LabelledFormula | str) -> Paragraph:
    """In the text, {name} defines a symbol, {name:more} does so in a longer formula, and {:formula} defines none."""
    pieces: list[str | LabelledFormula] = []
    for words, name, more, _ in Formatter().parse(text):
        symbol, meaning = _SYMBOLS[name] if name else ("", "")
        pieces += [words] if name is None else [words, LabelledFormula(f"{symbol} {more}".strip(), meaning, symbol)]
    shown = (
        LabelledFormula(e) if isinstance(e, str) else explained(e) if isinstance(e, Basic) else e for e in displays
    )
    return Paragraph(title, pieces, [each for each in shown if each])


def on_assumptions(assumptions: Collection[Assumption]) -> str:
    """How these assumptions are to be read, and how they differ from the printed ones."""
    general = "Each formula of an assumption holds at all weights, and for all values of its variables."
    return general * any(map(conditions, assumptions)) + (
        f" The numbered ones are those of {AUTHORS}, as our claims use them. Theirs also have α < 1, κ > 0 and β̃ > 0, "
        "which a claim lists if it needs them. Their 2A bounds |φ′|, and we take a decreasing φ as −φ with the outer "
        "signs negated."
    ) * any(each in PAPER.assumptions for each in assumptions)


def conditions(assumption: Assumption) -> list[Basic]:
    """What an assumption says as formulas, beside the assumptions that it `includes`."""
    said = (each for each in (*assumption.body, *assumption.requires) if not isinstance(each, Assumption))
    return [quantified(each.condition if isinstance(each, Premise) else each) for each in said]


def includes(assumption: Assumption) -> list[Assumption]:
    return [each for each in (*assumption.body, *assumption.requires) if isinstance(each, Assumption)]


def assumptions_of(claims: Iterable[Claim]) -> Iterator[Assumption]:
    """The assumptions of some claims, the standing ones too."""
    return (
        each for claim in claims for each in (*claim.standing, *claim.assumptions) if each.name not in claim.dropped
    )


def in_full(assumptions: Iterable[Assumption]) -> list[Assumption]:
    """The assumptions and all that they include, each once: the numbered ones first, in their order."""
    found = {each for own in assumptions for each in (own, *in_full(includes(own)))}
    return sorted(found, key=lambda each: (each.name, each.meaning))
