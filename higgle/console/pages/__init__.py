"""One module a page. Each lists its `ROUTES`, and `higgle.console.app` mounts them."""
