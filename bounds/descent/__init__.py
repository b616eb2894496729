"""Any run of gradient descent: the network at an iterate, and the quantities that claims speak of.

- `vocabulary`: the quantities, and how each is measured.
- `definitions`: what each is, for derivations.
- `dynamics`: the loss and the update.
- `vectors`: vectors, and numbers that differ between neurons, in any arithmetic.
- `iterate`: the network at given weights, in any arithmetic.
"""
