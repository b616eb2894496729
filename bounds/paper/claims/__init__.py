"""The paper's claims. Each module states one part of it in `CLAIMS`, and `bounds.paper.contents` collects them.

- `examples`: the constants of each activation.
- `networks`: what a network satisfies at every w.
- `descent`, `margin`, `stable_phase`: one step, the margins, and from them Theorem 2.2.
- `edge_of_stability`: Theorem 3.2.
- `transition`: Theorem 4.1.
- `acceleration`: Corollary 4.2 and Theorem 4.3.
- `real_variables`: the lemmas in real variables.
"""
