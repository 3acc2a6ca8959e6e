"""The plumbing that every HTTP app and client shares.

A new service is an app inside `limits.RequestLimits`, which bounds a request's size, slowness and
rate. It refuses with `replies.HttpError`, and calls others through `client.Peer`. `server.serve`
runs it on a free loopback port, and `ServiceRunner`, in `higgle/services/serving.py`, as a process
with a log, a health check and a clean stop. Its command goes in `higgle/cli/serve.py`.
"""
