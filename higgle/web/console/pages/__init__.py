"""The console's pages. Each module lists its `ROUTES`, and `higgle.web.console.app` mounts them."""
