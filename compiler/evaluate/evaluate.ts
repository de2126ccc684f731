import type { Place, Report } from "../diagnostics/codes.js";
import { placeOfKey } from "../diagnostics/source-text.js";
import type { ModuleReads } from "../model/plan.js";
import type { Source } from "../model/skill.js";
import type { Project } from "../project/project.js";
import { type Disk, realPath } from "../util/disk.js";
import { type Bundle, bundle, fileOf } from "./bundle.js";
import { type Definition, type Slot, toDefinition } from "./definitions.js";
import { bundleDynamic } from "./dynamic.js";
import { BUNDLE_NAME } from "./protocol.js";
import { moduleReadsOf, type Ran } from "./reads.js";
import { startRunner } from "./runner.js";

export interface Module {
  source: Source;
  slot: Slot;
}

export interface Evaluation {
  /** A module that failed has none. */
  definitions: Map<Source, Definition>;
  dynamicCode?: string;
  inputs?: string[];
  reads?: ModuleReads;
}

const entryFor = (modules: Module[]): string =>
  `export default [${modules.map(({ source, slot }) => `[() => import(${JSON.stringify(source.real)}), ${slot === "settings"}]`).join(",\n")}];`;

/** One bad import fails a whole bundle, so halve the list until each fault is alone. */
async function soundModules(modules: Module[], tryBundle: (some: Module[]) => Promise<unknown>): Promise<Module[]> {
  if (modules.length <= 1) return [];
  const halves = [modules.slice(0, modules.length >> 1), modules.slice(modules.length >> 1)];
  const sound = halves.map(async (half) => ((await tryBundle(half)) ? half : soundModules(half, tryBundle)));
  return (await Promise.all(sound)).flat();
}

function thrownAt(stack: string, bundled: Bundle): Place | undefined {
  for (const [, line, column] of stack.matchAll(new RegExp(`${BUNDLE_NAME}:(\\d+):(\\d+)`, "g"))) {
    const place = bundled.originOf(Number(line), Number(column));
    if (place) return place;
  }
  return undefined;
}

/** Runs every module once, from one bundle, in one child process. */
export async function evaluate(
  modules: Module[],
  project: Project,
  { disk, trace }: { disk: Disk; trace: boolean },
  report: Report,
): Promise<Evaluation> {
  const definitions = new Map<Source, Definition>();
  const dynamic: Source[] = [];
  const context = { root: project.root, disk, report };
  const tryBundle = (some: Module[]) => bundle(entryFor(some), "build", context);
  const root = realPath(project.root);
  const ran: Ran[] = [];
  let inputs: string[];
  let reads: ModuleReads;
  const runner = startRunner(project, trace);
  try {
    const whole = await tryBundle(modules);
    const sound = whole ? modules : await soundModules(modules, tryBundle);
    const bundled = whole ?? (await tryBundle(sound));
    if (!bundled) return { definitions };
    inputs = Object.keys(bundled.metafile.inputs).map((input) => fileOf(root, input));
    for (const [index, outcome] of (await runner.run(bundled.code, sound.length)).entries()) {
      const { source, slot } = sound[index] as Module;
      const isDynamic = outcome.type === "value" && outcome.helper === "defineDynamic" && slot !== "settings";
      ran.push({ source, isDynamic, reads: outcome.reads });
      if (outcome.type === "threw") {
        const place = thrownAt(outcome.stack, bundled) ?? placeOfKey(source.file);
        report("module-failed", place, outcome.message, source.source);
      } else if (outcome.type === "stalled") report("module-stalled", source, outcome.what);
      else if (outcome.type === "invalid")
        report("invalid-definition", placeOfKey(source.file, outcome.key), outcome.problem);
      else if (isDynamic) dynamic.push(source);
      else {
        const definition = toDefinition(source, slot, outcome, report);
        if (definition) definitions.set(source, definition);
      }
    }
    reads = moduleReadsOf(root, ran, bundled.metafile);
  } finally {
    runner.stop();
  }
  const deployed = dynamic.length > 0 ? await bundleDynamic(dynamic, context) : undefined;
  for (const [source, fingerprint] of deployed?.fingerprints ?? []) {
    definitions.set(source, { type: "dynamic", fingerprint });
  }
  return { definitions, dynamicCode: deployed?.code, inputs, reads };
}
