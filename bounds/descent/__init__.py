"""Any run of gradient descent: the network at an iterate, and the quantities that claims speak of."""
