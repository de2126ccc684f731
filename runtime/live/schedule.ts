/** Decides when to check for a release. It has no timer between checks, since an edge runtime would not run one. */

export interface Schedule {
  /** Checks now. Calls that are made together share one check. */
  now(): Promise<void>;
  /** Starts a check in the background, if one is due. */
  ifDue(): Promise<void>;
}

/** A running check shows this often that it is alive. */
const BEAT_MS = 100;
const LONGEST_SILENCE_MS = 5 * BEAT_MS;

/** `check` must not reject. */
export function createSchedule(
  check: () => Promise<void>,
  refreshMs: number,
  waitUntil: ((work: Promise<unknown>) => unknown) | undefined,
): Schedule {
  let startedAt = 0;
  let starting: Promise<void> | undefined;
  /** The last sign of life of the newest check, until that has ended. */
  let pulse: { at: number } | undefined;

  async function run(own: { at: number }): Promise<void> {
    await null;
    starting = undefined;
    let beating: ReturnType<typeof setInterval>;
    try {
      beating = setInterval(() => Object.assign(own, { at: Date.now() }), BEAT_MS);
    } catch {
      // A Worker has neither timers nor `fetch` while its module loads, so its first session makes this check.
      own.at = -Infinity;
      return;
    }
    await check();
    clearInterval(beating);
    if (pulse === own) pulse = undefined;
  }

  function now(): Promise<void> {
    if (!starting) {
      startedAt = Date.now();
      pulse = { at: startedAt };
      starting = run(pulse);
    }
    return starting;
  }

  const isSilent = (): boolean => !!pulse && Date.now() - pulse.at > LONGEST_SILENCE_MS;

  return {
    now,
    async ifDue() {
      if (isSilent()) {
        // A busy process catches up on its timers here. An edge runtime has dropped the check, timers and all, when
        // its request ended. It would drop the next one too, so this one session waits for it.
        await new Promise((resume) => setTimeout(resume, 1));
        if (isSilent()) await now();
      } else if (!pulse && Math.abs(Date.now() - startedAt) >= refreshMs) {
        const work = now();
        try {
          waitUntil?.(work);
        } catch {
          // Next.js's `after` throws outside a request, where nothing would cut the check off.
        }
      }
    },
  };
}
