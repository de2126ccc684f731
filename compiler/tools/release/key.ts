/** Makes and reads the key that signs releases. No message here may quote it. */

import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { type Pointer, type Release, signedBytes } from "../../../runtime/live/pointer.js";
import { attempt, UsageError } from "../../base/fs/errors.js";
import { findUp, realPath } from "../../base/fs/paths.js";
import { createPrivateFile } from "../../stages/output/private-file.js";
import { isStore } from "./store.js";

export interface SigningKey {
  publicKey: string;
  sign(release: Release): Pointer;
  /** Whether these bytes hold the private key. */
  isIn(bytes: Uint8Array): boolean;
}

/** An Ed25519 key in PKCS #8 is always these 64 characters, with the same start, on one line of a PEM file. */
const KEY = /MC4CAQAwBQYDK2VwBCIEI[A-Za-z\d+/]{43}/;

const publicKeyOf = (key: KeyObject): string =>
  Buffer.from(`${createPublicKey(key).export({ format: "jwk" }).x}`, "base64url").toString("base64");

/** Only the key's line is read, because a secret that is pasted into a form often loses its line breaks. */
function parseKey(text: string, where: string): SigningKey {
  const [line] = KEY.exec(text) ?? [];
  if (!line) throw new UsageError("bad-call", `${where} holds no private key from \`skillc release --keygen\`.`);
  const key = createPrivateKey({ key: Buffer.from(line, "base64"), format: "der", type: "pkcs8" });
  return {
    publicKey: publicKeyOf(key),
    sign: (release) => ({ release, signature: sign(null, signedBytes(release), key).toString("base64") }),
    isIn: (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes(line),
  };
}

function guardPlace(file: string): void {
  const store =
    findUp(path.dirname(path.resolve(file)), isStore) ?? findUp(path.dirname(realPath(path.resolve(file))), isStore);
  if (store)
    throw new UsageError("unsafe-output", `${file} is in the store ${store}, which gets uploaded. Keep it elsewhere.`);
}

/** Writes a new private key, and returns its public key. */
export async function generateKey(file: string): Promise<string> {
  guardPlace(file);
  const { privateKey } = generateKeyPairSync("ed25519");
  await createPrivateFile(file, privateKey.export({ format: "pem", type: "pkcs8" }).toString());
  return publicKeyOf(privateKey);
}

/** Reads the key from a file or a variable. The variable is then unset, so that no module of the build can read it. */
export function readKey({ key, keyEnv }: { key?: string; keyEnv?: string }): SigningKey {
  if (key !== undefined) {
    guardPlace(key);
    const text = attempt(() => fs.readFileSync(key, "latin1"));
    if (text === undefined)
      throw new UsageError("bad-call", `Cannot read ${key}. \`skillc release --keygen FILE\` makes a key.`);
    return parseKey(text, key);
  }
  if (keyEnv === undefined)
    throw new UsageError("bad-call", "Give the private key, with --key FILE or --key-env NAME.");
  const text = process.env[keyEnv];
  if (!text) throw new UsageError("bad-call", `The variable ${keyEnv} is not set.`);
  delete process.env[keyEnv];
  return parseKey(text, `The variable ${keyEnv}`);
}
