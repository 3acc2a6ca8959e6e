"""A stateful stand-in for the part of Stripe's API that deposit-mode payments use.

A test serves the `app` of an `app.Simulator`, and queues faults with its `faults.add`. Setting
`faults.preview_access = False` plays an account without deposit mode, and moving `clock` expires
idempotency keys. `webhooks.deliver_events` posts the unsent events, on request twice or backwards.
"""
