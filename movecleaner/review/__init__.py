"""The review page and the methods paragraph."""
