"""Negotiation over A2CN's own REST binding. `docs/a2cn.md` lists what is and is not covered."""
