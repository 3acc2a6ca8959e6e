"""The quote desk: specialists return results, and only the orchestrator changes a quote."""
