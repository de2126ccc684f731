/** Returns `undefined` if `action` throws. Use it where failure only means "there is none", as for a missing file. */
export function attempt<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
