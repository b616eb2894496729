"""`assert_holds`, and what the pytest plugin calls."""
