// The transaction record, from the buyer's own messages: see "The record" in docs/protocol.md.
import { v5 as uuid5 } from "uuid";
import { hash, keyId } from "./signing.js";

const NAMESPACE = "f4a2c1e0-8b3d-4f7a-9c2e-1d5b6a8f3e7c";
const COMMON = ["message_id", "message_type", "round_number", "sequence_number", "sender_did", "timestamp"];

export const pick = (message, fields) => ({
  protocol_version: "0.3",
  ...Object.fromEntries(fields.map((field) => [field, message[field]])),
});

const party = ({ organization_name, did }) => ({
  organization_name,
  did,
  verification_method: keyId(did),
  agent_id: "higgle",
  mandate_type: "declared",
});

export function deriveRecord(init, ack, acts) {
  const [offers, acceptance] = [acts.slice(0, -1), acts.at(-1)];
  const record = {
    record_type: "a2cn_transaction_record",
    record_version: "0.4",
    record_id: uuid5(ack.session_id, NAMESPACE),
    session_id: ack.session_id,
    currency: init.session_params.currency,
    subject: init.session_params.subject,
    deal_type: "goods_procurement",
    subject_reference: null,
    generated_at: acceptance.timestamp,
    parties: { initiator: party(init.initiator), responder: party(ack.responder) },
    agreed_terms: offers.at(-1).terms,
    negotiation_summary: {
      total_rounds: acceptance.round_number,
      total_messages: acts.length,
      session_created_at: ack.session_created_at,
      first_offer_at: offers[0].timestamp,
      accepted_at: acceptance.timestamp,
      initiating_party_did: init.initiator.did,
      accepting_party_did: acceptance.sender_did,
    },
    final_offer: pick(offers.at(-1), [...COMMON, "expires_at", "protocol_act_hash", "protocol_act_signature"]),
    final_acceptance: pick(acceptance, [...COMMON, "accepted_offer_id", "accepted_protocol_act_hash", "acceptance_signature"]),
    offer_chain_hash: hash(offers.map((offer) => offer.protocol_act_hash)),
    record_hash: "",
  };
  return { ...record, record_hash: hash(record) };
}
