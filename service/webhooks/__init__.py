"""Tells the operator's back end what has happened, as Standard Webhooks."""
