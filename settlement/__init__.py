"""Releasing money: the record match, approvals, the gate and the rails."""
