"""The paper's experiments, with each of its observations judged by a rule fixed beforehand."""
