import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  hash,
  type KeyObject,
  sign,
  verify,
} from "node:crypto";
import { DonewhenError } from "../errors.ts";

const PAYLOAD_TYPE = "application/vnd.in-toto+json";

/** A receipt as it is exported: a DSSE envelope around an in-toto statement. */
export interface Envelope {
  readonly payloadType: string;
  readonly payload: string;
  readonly signatures: readonly Signature[];
}

export interface Signature {
  /** A hint, which the signature does not cover. */
  readonly keyid: string;
  readonly sig: string;
}

export interface PublicKey {
  /** The fingerprint as OpenSSH spells it, which is the only `keyid` that cosign accepts. */
  readonly id: string;
  readonly pem: string;
  readonly object: KeyObject;
}

export interface SigningKey {
  readonly publicKey: PublicKey;
  readonly object: KeyObject;
}

const PEM_BLOCK = /-----BEGIN ([A-Z0-9 ]+)-----([^-]*)-----END \1-----/g;
const SSH_PREFIX = Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20", "latin1");

/** DSSE signs the payload's bytes, so its JSON needs no canonical form. */
export function signEnvelope(payload: Buffer, key: SigningKey): Envelope {
  const signatures = [signatureOf(PAYLOAD_TYPE, payload, key)];
  return { payloadType: PAYLOAD_TYPE, payload: payload.toString("base64"), signatures };
}

/** Gives the payload only if one of `keys` signed it. */
export function openEnvelope(envelope: unknown, keys: readonly PublicKey[]): { payload: Buffer; signer: PublicKey } {
  if (!isEnvelope(envelope)) {
    throw refusal("it is not a DSSE envelope with a payload and a signature. `donewhen receipt export` writes one");
  }
  if (envelope.payloadType !== PAYLOAD_TYPE) throw refusal(`its payloadType is not ${PAYLOAD_TYPE}`);
  const payload = fromBase64(envelope.payload);
  if (payload === undefined) throw refusal("its payload is not standard base64, so it was altered after signing");
  for (const { sig } of envelope.signatures) {
    const signer = signerOf(PAYLOAD_TYPE, payload, sig, keys);
    if (signer !== undefined) return { payload, signer };
  }
  const namesOurKey = envelope.signatures.some(({ keyid }) => keys.some(({ id }) => id === keyid));
  throw refusal(
    namesOurKey
      ? "its signature does not match its content, so it was altered after signing"
      : "it was not signed with this key. If the key has been rotated, `donewhen key --all` prints the earlier ones too",
  );
}

export function refusal(why: string): DonewhenError {
  return new DonewhenError("invalid_receipt", `The receipt is refused: ${why}.`);
}

function isEnvelope(value: unknown): value is Envelope {
  const { payloadType, payload, signatures } = (value ?? {}) as Partial<Envelope>;
  const isSigned = Array.isArray(signatures) && signatures.length > 0;
  return (
    isSigned && [payloadType, payload, ...signatures.map((one) => one?.sig)].every((text) => typeof text === "string")
  );
}

export function signatureOf(type: string, payload: Buffer, key: SigningKey): Signature {
  return { keyid: key.publicKey.id, sig: sign(null, signedBytes(type, payload), key.object).toString("base64") };
}

/** Which of `keys` made the signature, if any did. */
export function signerOf(
  type: string,
  payload: Buffer,
  sig: string,
  keys: readonly PublicKey[],
): PublicKey | undefined {
  const signed = signedBytes(type, payload);
  const signature = fromBase64(sig);
  return signature && keys.find(({ object }) => verify(null, signed, object, signature));
}

/**
 * Node's decoder skips stray characters and spare bits, which would let a changed text verify. So would the URL-safe
 * alphabet, which DSSE allows.
 */
function fromBase64(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, "base64");
  return bytes.toString("base64") === text ? bytes : undefined;
}

export function sha256(content: string | Buffer): string {
  return hash("sha256", content);
}

/** DSSE's pre-authentication encoding. The type keeps a signature on one kind of thing from passing for another. */
function signedBytes(type: string, payload: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`DSSEv1 ${Buffer.byteLength(type)} ${type} ${payload.length} `), payload]);
}

export function newPrivatePem(): string {
  return generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
}

/** `origin` names where the text came from. No message quotes the text itself. */
export function parseSigningKey(text: string, origin: string): SigningKey {
  const [key] = blocksOf(text, "PRIVATE KEY");
  const object = key && ed25519(() => createPrivateKey({ key, format: "der", type: "pkcs8" }));
  if (object) return { object, publicKey: described(createPublicKey(object)) };
  const advice = "Make one with: openssl genpkey -algorithm ed25519";
  throw new DonewhenError("invalid_key", `${origin} is not an unencrypted Ed25519 private key in PEM form. ${advice}`);
}

/** A file may hold several keys, as `donewhen key --all` prints them. */
export function parsePublicKeys(text: string, origin: string): PublicKey[] {
  const objects = blocksOf(text, "PUBLIC KEY").flatMap(
    (key) => ed25519(() => createPublicKey({ key, format: "der", type: "spki" })) ?? [],
  );
  if (objects.length > 0) return objects.map(described);
  const what = text.includes("PRIVATE KEY") ? "is a private key" : "holds no Ed25519 public key in PEM form";
  throw new DonewhenError("invalid_key", `${origin} ${what}. Give the public key that \`donewhen key\` prints.`);
}

/** Secret stores and .env files indent a PEM, join its lines or spell their ends as \n. */
function blocksOf(text: string, label: string): Buffer[] {
  return [...text.matchAll(PEM_BLOCK)]
    .filter(([, found]) => found === label)
    .map(([, , body = ""]) => Buffer.from(body.replace(/\\[rn]|\s/g, ""), "base64"));
}

function ed25519(create: () => KeyObject): KeyObject | undefined {
  try {
    const key = create();
    return key.asymmetricKeyType === "ed25519" ? key : undefined;
  } catch {
    return undefined;
  }
}

function described(object: KeyObject): PublicKey {
  const raw = Buffer.from(object.export({ format: "jwk" }).x ?? "", "base64url");
  const fingerprint = createHash("sha256").update(SSH_PREFIX).update(raw).digest("base64").replace(/=+$/, "");
  return { id: `SHA256:${fingerprint}`, pem: object.export({ type: "spki", format: "pem" }).toString(), object };
}
