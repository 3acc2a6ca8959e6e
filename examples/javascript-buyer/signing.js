// Hashes, keys and signatures: see "Hashes, keys and signatures" in docs/protocol.md.
import { ECDH, createHash, createPublicKey, generateKeyPairSync } from "node:crypto";
import bs58 from "bs58";
import canonicalize from "canonicalize";
import { CompactSign, compactVerify } from "jose";

const ED25519 = [0xed, 0x01];

export const hash = (value) => createHash("sha256").update(canonicalize(value)).digest("base64url");

export const keyId = (did) => `${did}#${did.slice("did:key:".length)}`;

export function newIdentity() {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const raw = Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url");
  const did = `did:key:z${bs58.encode([...ED25519, ...raw])}`;
  const sign = (value) =>
    new CompactSign(Buffer.from(hash(value)))
      .setProtectedHeader({ alg: "EdDSA", kid: keyId(did) })
      .sign(privateKey);
  return { did, sign };
}

export async function verify(signature, value, did) {
  const { payload } = await compactVerify(signature, publicKeyOf(did));
  if (Buffer.from(payload).toString() !== hash(value)) throw new Error("Other content was signed.");
}

function publicKeyOf(did) {
  const bytes = Buffer.from(bs58.decode(did.slice("did:key:z".length)));
  const raw = bytes.subarray(2);
  let key = { kty: "OKP", crv: "Ed25519", x: raw.toString("base64url") };
  if (bytes[0] !== ED25519[0]) {
    const point = ECDH.convertKey(raw, "prime256v1", undefined, undefined, "uncompressed");
    const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((n) => n.toString("base64url"));
    key = { kty: "EC", crv: "P-256", x, y };
  }
  return createPublicKey({ key, format: "jwk" });
}
