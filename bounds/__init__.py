"""The mathematics: claims, their vocabulary, activations, and the arithmetic that evaluates them.

The public names are those that `verify` exports. In reading order:

- `symbols/`: what formulas are made of.
- `arithmetic/`: their evaluation, in floats, intervals, mpmath or Arb.
- `formula/`: formulas to and from text.
- `activations`, `slopes`: the activations, and their derivatives.
- `descent/`: the quantities of any run, how they are measured, and how they are defined.
- `derivation`: the steps in which a proof about descent is written.
- `claim`: what a claim is.
- `proof`: a statement's proof as its paper prints it.
- `source`: what a paper is.
- `paper/`: the built-in paper's quantities, premises, claims, derivations, proofs and scenarios.
- `catalog`: those claims by id.
- `credit`: how they are named beside other claims.
- `values`: a formula's value at a user's numbers.
- `arrays`, `errors`, `text`, `threads`: small things that every layer may use.
"""
