/** Observes which environment variables are read. Runs in the child process. */

import { noteVariable } from "./trace.js";

let hasMissed = false;

/** Whether code other than Node's has read an unset variable, or has listed all variables. */
export const missedVariable = (): boolean => hasMissed;

export function watchVariables(isTracing: boolean): void {
  function observe(name: string | symbol, isSet: boolean): void {
    if (typeof name !== "string" || (!isTracing && (isSet || hasMissed))) return;
    const [, , , ...callers] = (new Error().stack ?? "").split("\n");
    if (/[ (]node:/.test(callers[0] ?? "")) return;
    hasMissed ||= !isSet;
    if (isTracing && name) noteVariable(name, callers);
  }
  process.env = new Proxy(process.env, {
    get(target, name) {
      observe(name, name in target);
      return target[name as string];
    },
    has(target, name) {
      observe(name, name in target);
      return name in target;
    },
    ownKeys(target) {
      observe("", false);
      return Reflect.ownKeys(target);
    },
    set: (target, name, value) => Reflect.set(target, name, value),
  });
}
