"""What formulas are made of: quantities, named functions and operators, built without sympy's evaluation."""
