"""What judging produces. These types hold the findings, and `verify.report` shows and saves them."""
