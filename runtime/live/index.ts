import type { Fetch } from "../adapters/fetch.js";
import { BUILD, type Build } from "../agent.js";
import type { Agent } from "../api.js";
import { messageOf, SkillcError } from "../errors.js";
import { isRecord } from "../fields.js";
import { following } from "../following.js";
import { isLazy } from "../lazy.js";
import { checkKeys } from "../nearest.js";
import { fail, need } from "../options.js";
import { deployedOf, type Installed, install } from "./install.js";
import {
  CHANNEL_RULE,
  DEFAULT_CHANNEL,
  isChannel,
  isPublicKey,
  isSignedBy,
  MOST_POINTER_BYTES,
  parsePointer,
  pointerPath,
  type Release,
  refused,
} from "./pointer.js";
import { createSchedule } from "./schedule.js";
import { openStore } from "./store.js";

export interface LiveOptions {
  /** What `skillc release --keygen` printed. Give a list while you change keys. */
  publicKey: string | readonly string[];
  /** The default is "stable". */
  channel?: string;
  /** The deployed agent. It serves until a release has been verified, and it has the dynamic modules. */
  fallback?: Pick<Agent, "buildId">;
  /** The profile that a release must be of, or "default". Without it, that of `fallback`, or else of the first release. */
  profile?: string;
  /** Refuses releases from before this time. */
  notBefore?: Date | string | number;
  /** The least time between two checks. The default is 30 seconds. */
  refreshMs?: number;
  /** The time limit for each request. The default is 5 seconds, and a large file gets more. */
  timeoutMs?: number;
  /** Gets each failed check, unless the one before it failed in the same way. The default is `console.warn`. */
  onError?(error: SkillcError): unknown;
  /** Replaces the global `fetch`, to sign requests for example. */
  fetch?: Fetch;
  /** Keeps an edge runtime alive for a check that outlasts its request. */
  waitUntil?(check: Promise<unknown>): unknown;
}

export interface LiveAgent extends Agent {
  /** Checks for a release now. It never rejects: a failure goes to `onError`. */
  refresh(): Promise<void>;
}

const CALLBACKS = ["onError", "fetch", "waitUntil"] as const;
const KEYS = ["publicKey", "channel", "fallback", "profile", "notBefore", "refreshMs", "timeoutMs", ...CALLBACKS];

function checkOptions(url: string | URL, options: LiveOptions): void {
  need(isRecord(options), "options", "an object with publicKey");
  const isUrl = URL.canParse(String(url)) && (options.fetch || /^https?:\/\/[^@/]+(\/|$)/i.test(String(url)));
  // The message does not quote a URL, which may hold a password. An unset variable is often put in a template.
  const rule = url && url !== "undefined" ? "without a user or password" : "but it is not set";
  need(isUrl, "url", `the http(s) URL of the store's folder, ${rule}`);
  checkKeys(options, KEYS, fail);
  const { publicKey, channel = DEFAULT_CHANNEL, fallback, notBefore = 0, refreshMs = 0, timeoutMs = 1 } = options;
  const keys = [publicKey].flat();
  need(
    keys.length > 0 && keys.every(isPublicKey),
    "publicKey",
    "what `skillc release --keygen` printed, or a list of such",
  );
  need(isChannel(channel), "channel", CHANNEL_RULE);
  need(!fallback || Object(fallback)[BUILD], "fallback", "the root agent of a build by this version of skillc");
  need(!Number.isNaN(+new Date(notBefore)), "notBefore", "a date");
  need(refreshMs >= 0, "refreshMs", "a number");
  need(timeoutMs > 0 && timeoutMs <= 1e9, "timeoutMs", "a number from 1 to 1e9");
  for (const key of CALLBACKS) need(options[key] == null || isLazy(options[key]), key, "a function");
}

/**
 * Follows a channel of a store that `skillc release` wrote. Each new session gets the newest build that has been
 * verified. Without `fallback`, this rejects if the first check fails.
 */
export async function liveAgent(url: string | URL, options: LiveOptions): Promise<LiveAgent> {
  checkOptions(url, options);
  const { channel = DEFAULT_CHANNEL, refreshMs = 30_000, timeoutMs = 5000, onError = console.warn } = options;
  const { fallback, notBefore = 0, fetch: request = (target, init) => fetch(target, init) } = options;
  const publicKeys = [options.publicKey].flat();
  const store = openStore(url, request, Number(timeoutMs));
  const deployed = fallback && deployedOf(Object(fallback)[BUILD] as Build);
  let profile = options.profile ?? (deployed && (deployed.manifest.profile ?? "default"));
  let serving: (Installed & { id: string; time: number }) | undefined = deployed && {
    agent: fallback as Agent,
    held: new Map([...deployed.paths.keys()].map((digest) => [digest, undefined])),
    id: await fallback.buildId(),
    time: 0,
  };
  let newestSeen = 0;
  let failure: SkillcError | undefined;

  /** Returns the channel's release, if this instance may serve it. */
  async function trustedRelease(): Promise<Release> {
    const where = store.where(pointerPath(channel));
    // Checks can overlap, and one that began earlier may rightly find the older pointer.
    const [seen, served] = [newestSeen, serving?.time];
    const pointer = parsePointer(await store.fetchNewest(pointerPath(channel), MOST_POINTER_BYTES), where);
    if (!(await isSignedBy(pointer, publicKeys))) throw refused(where, "is not signed by a key in `publicKey`");
    const { release } = pointer;
    const [time, itsProfile] = [Date.parse(release.time), release.profile ?? "default"];
    if (release.channel !== channel) throw refused(where, `is meant for the channel "${release.channel}"`);
    if (itsProfile !== (profile ?? itsProfile))
      throw refused(
        where,
        `is of the profile "${itsProfile}", and not "${profile}". As \`fallback\`, import that profile's build`,
      );
    if (time < +new Date(notBefore)) throw refused(where, `is of ${release.time}, which is before \`notBefore\``);
    if (time < seen && time !== served) throw refused(where, `is of ${release.time}, and a newer one has been seen`);
    newestSeen = Math.max(newestSeen, time);
    profile = itsProfile;
    return release;
  }

  async function update(): Promise<void> {
    const release = await trustedRelease();
    const [id, time] = [release.build.sha256, Date.parse(release.time)];
    if (serving && time <= serving.time) return;
    const next = serving?.id === id ? serving : await install(release, serving?.held ?? new Map(), store, deployed);
    if (!serving || time > serving.time) serving = { ...next, id, time };
  }

  async function check(): Promise<void> {
    try {
      await update();
      failure = undefined;
    } catch (error) {
      const last = failure;
      failure = error instanceof SkillcError ? error : new SkillcError("store-failed", messageOf(error), error);
      // Nobody waits for a check in the background, so a handler that throws would end the process.
      if (serving && failure.message !== last?.message) (async (told) => onError(told))(failure).catch(() => {});
    }
  }

  const schedule = createSchedule(check, refreshMs, options.waitUntil);
  await schedule.now();
  if (failure && !serving) throw failure;
  need(serving, "fallback", "given, to call liveAgent outside a request on this runtime");
  const agent = following(() => (serving as Installed).agent, schedule.ifDue);
  return Object.assign(agent, { refresh: schedule.now });
}
