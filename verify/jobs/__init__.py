"""The verbs that join the layers below into a report: a file for each."""
