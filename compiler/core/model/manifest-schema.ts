import * as z from "zod/mini";
import { RISK_LEVELS } from "../../../runtime/fields.js";
import { FORMAT_VERSION, type Manifest, type SubagentEntry } from "../../../runtime/manifest.js";

const text = z.optional(z.string());
const list = z.optional(z.array(z.string()));
const flag = z.optional(z.boolean());
const map = z.optional(z.record(z.string(), z.unknown()));
const digest = z.string().check(z.regex(/^[0-9a-f]{64}$/));

const file = z.object({
  path: z.string(),
  size: z.int().check(z.nonnegative()),
  sha256: digest,
  executable: z.boolean(),
});

const skill = z.object({
  name: z.string(),
  description: z.string(),
  source: z.string(),
  alias: text,
  license: text,
  compatibility: text,
  version: text,
  category: text,
  tags: list,
  examples: list,
  allowedTools: list,
  unlocksTools: list,
  deferred: flag,
  disableModelInvocation: flag,
  dependencies: list,
  requiresEnv: list,
  riskLevel: z.optional(z.enum(RISK_LEVELS)),
  metadata: map,
  extra: map,
  files: z.array(file),
});

const agent = {
  instructions: z.array(z.object({ source: z.string(), role: z.enum(["system", "user"]), lines: z.array(z.string()) })),
  skills: z.array(skill),
  dynamic: z.array(
    z.object({ kind: z.enum(["skill", "instructions"]), name: z.string(), source: z.string(), fingerprint: digest }),
  ),
  subagents: z.array(z.lazy((): z.ZodMiniType<SubagentEntry> => subagent)),
};

const subagent = z.object({ name: z.string(), description: text, tools: list, model: text, extra: map, ...agent });

/** The published JSON Schema is made from this. The annotation keeps it in step with the runtime's `Manifest`. */
export const manifestSchema: z.ZodMiniType<Manifest> = z.object({
  version: z.literal(FORMAT_VERSION),
  profile: text,
  indexBodies: flag,
  catalogueIntro: text,
  ...agent,
});
