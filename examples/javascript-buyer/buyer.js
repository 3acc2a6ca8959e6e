// node buyer.js SUPPLIER_URL ITEM QUANTITY LIMIT_IN_CENTS
// Bids up to the limit, and prints the deal's record. Exits with 1 if there is no deal.
import { randomUUID } from "node:crypto";
import { Role } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { deriveRecord, pick } from "./record.js";
import { hash, newIdentity, verify } from "./signing.js";

const EXTENSION = "https://a2cn.io/extensions/commercial-negotiation/v1";
const SIGNED = ["session_id", "sequence_number", "round_number", "message_type", "sender_did", "timestamp"];
const ROUNDS = 8;

const [url, item] = process.argv.slice(2);
const [quantity, limit] = process.argv.slice(4).map(Number);
if (!limit) fail("Usage: node buyer.js SUPPLIER_URL ITEM QUANTITY LIMIT_IN_CENTS");

const me = newIdentity();
const client = await new ClientFactory().createFromUrl(url);
const card = await client.getAgentCard();
const supplier = card.capabilities.extensions.find(({ uri }) => uri === EXTENSION).params.did;
const acts = [];

const init = {
  message_type: "session_init",
  message_id: randomUUID(),
  protocol_version: "0.3",
  session_params: { deal_type: "goods_procurement", currency: "USD", subject: item },
  initiator: { organization_name: "JavaScript buyer", did: me.did },
  metadata: { quantity, rounds: ROUNDS },
};
const ack = await request(init);

let theirs;
for (let round = 1; !theirs?.terms.custom_terms.binding; round++) {
  const bid = Math.round(limit * (0.8 + (0.2 * round) / ROUNDS));
  const takes = theirs && priceOf(theirs) <= bid;
  const move = takes ? "accept" : theirs ? "counter" : "offer";
  const terms = termsAt(takes ? priceOf(theirs) : bid, move, false);
  theirs = await hear(await act(theirs ? "counteroffer" : "offer", { terms, expires_at: time(600) }));
  console.error(`Round ${round}: ${move} ${terms.line_items[0].unit_price_minor}, answered with ${priceOf(theirs)}`);
}
if (priceOf(theirs) > limit) {
  await act("withdrawal", { reason_code: "STRATEGY_DECISION" });
  fail("No deal: the firm offer is over the limit.");
}
const names = { accepted_offer_id: theirs.message_id, accepted_protocol_act_hash: theirs.protocol_act_hash };
if ((await act("acceptance", names)).message_type !== "ack") fail("No deal: the offer had lapsed.");

const record = deriveRecord(init, ack, acts);
const theirRecord = await request({ message_type: "record_request", session_id: ack.session_id });
if (hash(record) !== hash(theirRecord)) fail("The supplier's record differs from ours.");
console.log(JSON.stringify(record, null, 2));

async function send(data) {
  const parts = [{ content: { $case: "data", value: data } }];
  const message = { messageId: randomUUID(), role: Role.ROLE_USER, parts, extensions: [EXTENSION] };
  const reply = await client.sendMessage({ message });
  const answer = reply.parts.find(({ content }) => content.$case === "data").content.value;
  if (answer.error) fail(`Refused: ${JSON.stringify(answer.error)}`);
  return answer;
}

async function request(fields) {
  const content = { ...fields, sender_did: me.did, recipient_did: supplier };
  return send({ ...content, request_signature: await me.sign(content) });
}

async function act(type, fields) {
  const sequence = acts.length + 1;
  const content = {
    session_id: ack.session_id,
    sequence_number: sequence,
    round_number: fields.terms ? sequence : Math.max(sequence - 1, 1),
    message_type: type,
    sender_did: me.did,
    timestamp: time(0),
    ...fields,
  };
  const signed = { ...content, protocol_version: "0.3" };
  const signature = await me.sign(signed);
  const proof = fields.terms
    ? { protocol_act_hash: hash(signed), protocol_act_signature: signature }
    : { [`${type}_signature`]: signature };
  acts.push({ ...content, ...proof, message_id: randomUUID() });
  return send(acts.at(-1));
}

async function hear(offer) {
  if (offer.message_type === "withdrawal") fail("No deal: the supplier walked away.");
  const signed = pick(offer, [...SIGNED, "expires_at", "terms"]);
  await verify(offer.protocol_act_signature, signed, supplier);
  const { move, binding } = offer.terms.custom_terms;
  const fits =
    offer.session_id === ack.session_id &&
    offer.sequence_number === acts.length + 1 &&
    offer.protocol_act_hash === hash(signed) &&
    hash(offer.terms) === hash(termsAt(priceOf(offer), move, binding));
  if (!fits) fail("The supplier's offer does not fit the session.");
  acts.push(offer);
  return offer;
}

function termsAt(price, move, binding) {
  const list = ack.metadata.list_terms;
  const line = { description: item, quantity, unit_price_minor: price, total_minor: price * quantity };
  return {
    ...list,
    total_value: line.total_minor + list.custom_terms.shipping_minor,
    line_items: [line],
    custom_terms: { ...list.custom_terms, move, binding },
  };
}

function priceOf(offer) {
  return offer.terms.line_items[0].unit_price_minor;
}

function time(secondsAhead) {
  return new Date(Date.now() + secondsAhead * 1000).toISOString().replace(/\.\d+/, "");
}

function fail(problem) {
  console.error(problem);
  process.exit(1);
}
