"""Conversations with people: where they are kept, and the ways to reach one."""
