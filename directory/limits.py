"""Every bound on the directory's server and client. docs/directory.md states them."""

_MIB = 2**20
_DAY_SECONDS = 24 * 60 * 60

MAX_BODY_BYTES = 4 * _MIB
MAX_NESTING = 32
MAX_ITEM_CHARACTERS = 1000

MAX_RECORDS = 20_000
MAX_STORED_BYTES = 64 * _MIB

MAX_PAGE_RECORDS = 100
MAX_PAGE_BYTES = 4 * _MIB
MAX_PATTERN_CHARACTERS = 256

DEFAULT_LIFETIME_SECONDS = _DAY_SECONDS
MAX_LIFETIME_SECONDS = 30 * _DAY_SECONDS
MAX_CLOCK_GAP_SECONDS = 300

# What a client spends on one call, however many pages it takes.
MAX_CALL_BYTES = 2 * MAX_STORED_BYTES
MAX_CALL_PAGES = 1000
MAX_CALL_SECONDS = 60
# A page holds at least one record, whatever its size, and item names beside it.
MAX_REPLY_BYTES = MAX_PAGE_BYTES + MAX_BODY_BYTES
