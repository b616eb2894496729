"""`assert_holds`, and what the pytest plugin calls.

assert_holds   the assertion, and how a test ends
collector      the hooks of `--bounds-report`
watch          what the test in progress has asserted
"""
