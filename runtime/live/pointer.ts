/** The format of a store: where its files are, and what a channel's pointer says. `skillc release` writes it. */

import { SkillcError } from "../errors.js";
import { isRecord, isText } from "../fields.js";

export const STORE_VERSION = 1;
export const DEFAULT_CHANNEL = "stable";
export const MOST_POINTER_BYTES = 4096;

/** A file of the store, which is named by its digest. */
export interface Stored {
  sha256: string;
  size: number;
}

export interface Release {
  version: typeof STORE_VERSION;
  channel: string;
  profile?: string;
  /** An ISO time. It only grows in a channel, also at a rollback, so that an old pointer can be told. */
  time: string;
  /** The manifest. Its digest is the build's id. */
  build: Stored;
  /** search-terms.json, which the manifest does not list. */
  terms?: Stored;
}

export interface Pointer {
  release: Release;
  /** Ed25519, in base64. */
  signature: string;
}

export const pointerPath = (channel: string): string => `channels/${channel}.json`;
export const buildPath = (id: string): string => `builds/${id}.json`;
export const filePath = (sha256: string): string => `files/${sha256}`;

/** Lower case only, since two channels must not share a file on a disk that ignores case. */
export const isChannel = (name: unknown): name is string => isText(name) && /^[a-z\d][a-z\d._-]{0,63}$/.test(name);
export const CHANNEL_RULE = "up to 64 of a-z, 0-9, dots, hyphens and underscores";

export const isDigest = (text: unknown): text is string => isText(text) && /^[\da-f]{64}$/.test(text);
const isStored = (value: unknown): boolean => isRecord(value) && isDigest(value.sha256) && Number.isInteger(value.size);

/** The first line keeps a signature from being valid for anything else that the same key signs. */
export const signedBytes = (release: Release): Uint8Array =>
  new TextEncoder().encode(`skillc release\n${JSON.stringify(release)}`);

export const refused = (where: string, problem: string): SkillcError =>
  new SkillcError("release-refused", `${where} ${problem}.`);

/** Checks a pointer's form, and not its signature. */
export function parsePointer(bytes: Uint8Array, where: string): Pointer {
  let pointer: Partial<Pointer>;
  try {
    pointer = Object(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    pointer = {};
  }
  const { version, channel, profile = "", time, build, terms = build } = Object(pointer.release);
  if (version > STORE_VERSION) throw refused(where, "was written by a newer skillc. Upgrade skillc");
  const isValid = version === STORE_VERSION && isChannel(channel) && isText(profile) && isText(time);
  if (!isValid || !(Date.parse(time) > 0) || !isStored(build) || !isStored(terms))
    throw refused(where, "is damaged, or is not a pointer of skillc");
  if (!isText(pointer.signature) || !pointer.signature) throw refused(where, "has no signature");
  return pointer as Pointer;
}

const fromBase64 = (text: string): Uint8Array => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));

export const isPublicKey = (text: unknown): boolean => isText(text) && /^\s*[A-Za-z\d+/]{43}=?\s*$/.test(text);

export async function isSignedBy({ release, signature }: Pointer, publicKeys: readonly string[]): Promise<boolean> {
  if (!/^[A-Za-z\d+/]{86}==$/.test(signature)) return false;
  for (const text of publicKeys) {
    const key = await crypto.subtle.importKey("raw", fromBase64(text.trim()), "Ed25519", false, ["verify"]);
    if (await crypto.subtle.verify("Ed25519", key, fromBase64(signature), signedBytes(release))) return true;
  }
  return false;
}
