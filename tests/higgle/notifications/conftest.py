from tests.higgle.operations.conftest import buy, later  # noqa: F401
from tests.higgle.web.console.conftest import _cheap_hashes, site, start_console  # noqa: F401
from tests.receivers import inbox, smtp  # noqa: F401
