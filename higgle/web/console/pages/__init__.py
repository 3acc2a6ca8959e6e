"""One module a page. Each lists its `ROUTES`, and `higgle.web.console.app` mounts them."""
