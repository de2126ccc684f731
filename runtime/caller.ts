import type { Caller, Principal } from "./define.js";

export const asCaller = (auth: Principal | null | undefined): Caller =>
  auth ? { ...auth, attributes: { ...auth.attributes } } : null;

function comparable(this: Record<string, unknown>, key: string): unknown {
  const value = this[key];
  if (value instanceof Date || value instanceof Map || value instanceof Set)
    return { [value.constructor.name]: value instanceof Date ? +value : [...value] };
  if (typeof value !== "symbol" && (Object(value) !== value || Array.isArray(value))) return value;
  // A function or an instance of a class can hold state that cannot be seen from outside.
  if (Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype)) throw new TypeError();
  return Object.fromEntries(Object.entries(value as object).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/**
 * Returns text that is the same for callers that are equal by value, or `undefined` for one that cannot be compared.
 * It is a snapshot, so it also tells when the host has changed its own object in place.
 */
export function identityOf(caller: Caller): string | undefined {
  try {
    return JSON.stringify(caller, comparable);
  } catch {
    return undefined;
  }
}
