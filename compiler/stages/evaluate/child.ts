/** Runs authors' modules, in a process of its own so that it can be stopped. This is not a security sandbox. */

import { path, url } from "../../../runtime/adapters/node-builtins.js";
import { EVENTS, helperOf } from "../../../runtime/define.js";
import { isRecord } from "../../../runtime/fields.js";
import { unknownKey } from "../../../runtime/nearest.js";
import { defaultExportOf } from "../../base/fs/import-code.js";
import { BUNDLE_NAME, type Job, LOCATOR, type Message, type Outcome } from "./protocol.js";
import { subagentData } from "./subagent-data.js";
import { noteFile, startTracing, takeReads } from "./trace.js";
import { missedVariable, watchVariables } from "./variables.js";

const toParent = process.send?.bind(process);
const exit = process.exit.bind(process);
// A library that finds `process.send` would talk to the compiler.
process.send = undefined;

const send = (message: Message): Promise<unknown> => new Promise((sent) => toParent?.(message, sent));

let typescript: Promise<{ import(specifier: string, parent: string): Promise<unknown> }> | undefined;

/** Returns the values that replace `import.meta`, `__dirname`, `__filename` and `require.resolve` in one file. */
function locate(filename: string): object {
  const href = url.pathToFileURL(filename).href;
  const require = process.getBuiltinModule("node:module").createRequire(filename);
  return {
    url: href,
    filename,
    dirname: path.dirname(filename),
    require,
    resolve: (specifier: string) =>
      /^[./]/.test(specifier) ? new URL(specifier, href).href : url.pathToFileURL(require.resolve(specifier)).href,
    async import(specifier: unknown) {
      // We cannot see what the imported file imports in turn, so every package counts as read.
      noteFile(path.join(path.dirname(filename), "node_modules"));
      if (/^(\.|\/|file:)/.test(String(specifier))) noteFile(url.fileURLToPath(new URL(String(specifier), href)));
      // Only a computed import needs tsx, which is slow to start.
      typescript ??= import("tsx/esm/api").then(({ register }) => register({ namespace: "skillc" }));
      return (await typescript).import(String(specifier), href);
    },
  };
}

function dynamicProblem({ resolve, events }: Record<string, unknown>): { problem: string; key?: string } | undefined {
  if (typeof resolve === "function") return undefined;
  if (!isRecord(events) || Object.keys(events).length === 0) {
    return { problem: 'defineDynamic takes a function, or { events: { "turn.started": … } }.' };
  }
  for (const [key, handler] of Object.entries(events)) {
    if (!(EVENTS as readonly string[]).includes(key)) return { problem: unknownKey(key, EVENTS), key };
    if (typeof handler !== "function") return { problem: `"${key}" must be a function.`, key };
  }
  return undefined;
}

const isCloneable = (value: unknown): boolean => {
  try {
    structuredClone(value);
    return true;
  } catch {
    return false;
  }
};

function describe(value: unknown, isSettings: boolean): Outcome {
  const helper = helperOf(value);
  if (value === undefined) return { type: "invalid", problem: "This module has no default export." };
  if (value === null && !isSettings) return { type: "value", helper: undefined, value };
  if (!isRecord(value)) {
    const kind = Array.isArray(value) ? "an array" : value === null ? "null" : `a ${typeof value}`;
    return { type: "invalid", problem: `The default export is ${kind}, not a definition.` };
  }
  if (helper === "defineDynamic" && !isSettings) {
    const fault = dynamicProblem(value);
    if (fault) return { type: "invalid", ...fault };
    if (isCloneable(value.options)) return { type: "value", helper, value: value.options };
    return { type: "invalid", problem: "The options of defineDynamic must be lists of names." };
  }
  // What a dynamic subagent is, only its framework knows.
  const settings = helper === "defineDynamic" ? { description: value.description } : value;
  if (isSettings) return { type: "value", helper, value: subagentData(settings) };
  const key = Object.keys(value).find((each) => !isCloneable(value[each]));
  if (key === undefined) return { type: "value", helper, value };
  return { type: "invalid", problem: `"${key}" holds a function or a promise where data is needed.`, key };
}

const isFromSystem = (error: unknown): boolean =>
  error instanceof Error && ("syscall" in error || isFromSystem(error.cause ?? (error as AggregateError).errors?.[0]));

const threw = (error: unknown): Outcome => ({
  type: "threw",
  message: error instanceof Error ? `${error.name}: ${error.message}` : `It threw ${String(error)}.`,
  stack: (error instanceof Error && error.stack) || "",
  isEnvironmental: !(error instanceof ReferenceError) && (missedVariable() || isFromSystem(error)),
});

async function run({ code, first, trace, mayBeDynamic }: Job): Promise<void> {
  if (trace) startTracing();
  if (trace || mayBeDynamic) watchVariables(trace);
  Object.assign(globalThis, { [LOCATOR]: locate });
  let interrupt: (outcome: Outcome) => void = send;
  process.on("uncaughtException", (error) => interrupt(threw(error)));
  process.on("beforeExit", () => interrupt({ type: "stalled", what: "awaits something that never settles" }));
  // Such an await is detected when the event loop empties, which an open IPC channel would prevent.
  process.channel?.unref();

  type Row = [load: () => Promise<{ default?: unknown }>, isSettings: boolean];
  const modules = (await defaultExportOf(code, BUNDLE_NAME)) as Row[];
  // Packages are imported before any module runs, and what they read may reach each of them.
  const atStart = takeReads();
  await send("ready");
  for (const [load, isSettings] of modules.slice(first)) {
    const outcome = await new Promise<Outcome>((resolve) => {
      interrupt = resolve;
      load()
        .then((module) => describe(module.default, isSettings))
        .catch(threw)
        // Wait one more turn, so that a rejection that the module left unhandled is reported against it.
        .then((result) => setImmediate(resolve, result));
    });
    const { files, others } = takeReads();
    const reads = { files: [...atStart.files, ...files], others };
    await send(trace ? { ...outcome, reads } : outcome);
  }
  exit(0);
}

process.once("message", run);
process.on("disconnect", () => exit(1));
