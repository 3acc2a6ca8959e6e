"""Negotiation over A2A. No other package imports a2a-sdk."""

import os

# The SDK reads this when it is first imported. Its tracing costs up to a quarter of the CPU time.
os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
