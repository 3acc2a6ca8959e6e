"""A stateful stand-in for the part of Stripe's API that deposit-mode payments use."""
