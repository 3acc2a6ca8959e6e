"""Who sells what: OASF records, and search over them."""
