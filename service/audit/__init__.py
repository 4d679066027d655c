"""The independent auditor, and the evidence that lets others run it."""
