/** For work whose failure only means "there is none", such as a look at a file that may be missing. */
export function attempt<Value>(look: () => Value): Value | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
