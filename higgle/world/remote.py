"""The buyer's way to suppliers that others run, over HTTP or through a broker."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from directory.listing import Listing
from higgle.store.database import wall_clock
from higgle.store.store import Transport
from higgle.world.brokers import Brokers
from higgle.world.drivers import Network
from higgle.world.plain import Interpreters
from higgle.world.remote_directory import RemoteDirectory, host_policy
from higgle.world.world import World
from protocol.channel import RemoteChannel
from protocol.errors import PeerError
from protocol.http.client import http_client
from protocol.signing import Identity
from protocol.transports.a2a.client import A2AConnector
from protocol.transports.messages import Envelope, MessageChannel
from protocol.transports.rest.client import RestConnector
from protocol.urls import HostPolicy
from scenarios.schema import Remote, Scenario

_ChannelTo = Callable[[str, str, PeerError | None], RemoteChannel]


async def survey(scenario: Scenario, remote: Remote) -> tuple[list[Listing], list[str]]:
    """What is listed of the order now, and a notice for each supplier that cannot be called."""
    also = [line.item for line in scenario.buyer.lines]
    async with remote_directory(remote) as directory:
        listings = await directory.find(scenario.item, scenario.currency, also)
        listings = [one for one in listings if one.did not in directory.failures]
        absent = await directory.brokers.absent(listings)
    policy, reachable = host_policy(remote), []
    notices = [str(failure) for failure in directory.failures.values()]
    notices += [
        f"{url} is left out: it lists in {', '.join(codes)}, and not in {scenario.currency}."
        for url, codes in directory.other_currencies.items()
    ]
    notices += [
        f"{one.supplier!r} is not on the broker. It must be served with --broker {remote.broker}."
        for one in absent
    ]
    for listing in listings:
        carried = directory.brokers.carrying(listing.url)
        if not carried and (refusal := objection(policy, listing.url)) is not None:
            notices.append(f"{listing.supplier!r} is left out: {refusal}")
        else:
            reachable.append(listing)
        if listing.is_plain and not listing.payee:
            notices.append(
                f"{listing.supplier!r} is a plain A2A agent, and can be paid only at an account "
                f"that you name. List it as {{url: {listing.url}, payee: acct_...}}."
            )
    return reachable, list(dict.fromkeys(notices))


@asynccontextmanager
async def remote_directory(remote: Remote) -> AsyncIterator[RemoteDirectory]:
    """For a search outside any purchase, which has no buyer's key."""
    async with (
        http_client(remote.timeout_seconds) as http,
        Brokers(remote, Identity.generate()) as brokers,
    ):
        yield RemoteDirectory(remote, http, brokers)


@asynccontextmanager
async def remote_network(
    world: World, remote: Remote, buyer: Identity, transport: Transport = "a2a"
) -> AsyncIterator[Network]:
    interpreters = Interpreters(world, remote, host_policy(remote))
    async with (
        http_client(remote.timeout_seconds) as searching,
        Brokers(remote, buyer) as brokers,
        _channels(remote, buyer, transport, brokers) as channel_to,
    ):
        directory = RemoteDirectory(remote, searching, brokers, interpreters.did_of)
        yield Network(
            lambda need: directory.find(need.items[0], need.currency, need.items[1:]),
            lambda one: (
                interpreters.of(one)
                or channel_to(one.did, one.url, directory.failures.get(one.did))
            ),
        )


@asynccontextmanager
async def remote_channels(
    remote: Remote, buyer: Identity, transport: Transport
) -> AsyncIterator[_ChannelTo]:
    """Gives the channel to a DID at a URL. One that is known to fail, or not allowed, says so."""
    async with (
        Brokers(remote, buyer) as brokers,
        _channels(remote, buyer, transport, brokers) as channel_to,
    ):
        yield channel_to


@asynccontextmanager
async def _channels(
    remote: Remote, buyer: Identity, transport: Transport, brokers: Brokers
) -> AsyncIterator[_ChannelTo]:
    async with http_client() as http:
        policy, timeout = host_policy(remote), remote.timeout_seconds
        connector = (
            RestConnector(http, buyer, wall_clock, timeout)
            if transport == "a2cn"
            else A2AConnector(http, buyer, policy, timeout)
        )

        def channel_to(did: str, url: str, known: PeerError | None) -> RemoteChannel:
            if known is None and (broker := brokers.carrying(url)) is not None:
                return brokers.connect(did, broker)
            if (failure := known or objection(policy, url)) is None:
                return connector.connect(did, url)

            async def fail(envelope: Envelope) -> Envelope:
                raise failure

            return MessageChannel(fail, buyer, did)

        yield channel_to


def objection(policy: HostPolicy, url: str) -> PeerError | None:
    try:
        policy.check(url)
    except PeerError as error:
        return error
    return None
