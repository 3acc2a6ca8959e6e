"""Suppliers from price lists, bid tabulations and purchase histories. Begin with `suppliers`."""
