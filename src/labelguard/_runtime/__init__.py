"""Checks around training: `guard`, `probe` and `triage`. PyTorch is imported only by callers that use it."""
