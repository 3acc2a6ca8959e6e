"""Negotiation over A2A's MQTT 5 binding. No other package imports aiomqtt."""

# The payloads are a2a-sdk's types, and that package must set the SDK up before it is imported.
import protocol.transports.a2a  # noqa: F401
