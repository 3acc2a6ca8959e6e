"""The console's pages. Each module lists its `ROUTES`, and `higgle.web.console.app` mounts them.

Make a new page's routes with `page`, `action` or `form_page` from `visit`, which check the session,
the role and the CSRF token. Its template extends `layout.html`, where any element with an `id` and
`data-live` is kept up to date.
"""
