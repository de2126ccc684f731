import { isRecord } from "./fields.js";

export type ToolInput = Record<string, string>;

export type ToolJsonSchema = {
  type: "object";
  properties: Record<string, { type: "string"; description: string; enum?: string[] }>;
  required: string[];
  additionalProperties: false;
};

/** A Standard Schema that can also describe itself, which is all that most frameworks ask for. */
export interface ToolSchema {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly types?: { readonly input: ToolInput; readonly output: ToolInput };
    validate(value: unknown): { value: ToolInput; issues?: undefined } | { issues: { message: string }[] };
    readonly jsonSchema: { input(options?: unknown): ToolJsonSchema; output(options?: unknown): ToolJsonSchema };
  };
}

/**
 * Every key is required text, as OpenAI's strict mode wants. Names are not validated here, so that a wrong one reaches
 * the tool, which can say what would have been right.
 */
export function toolSchema(keys: Record<string, string>, names?: () => string[] | undefined): ToolSchema {
  const required = Object.keys(keys);
  // Made anew on each call: the names change, and some hosts edit what they are given.
  const describe = (): ToolJsonSchema => {
    const allowed = names?.();
    const properties: ToolJsonSchema["properties"] = {};
    for (const [key, description] of Object.entries(keys)) {
      properties[key] = { type: "string", description, ...(allowed && { enum: allowed }) };
    }
    return { type: "object", properties, required: [...required], additionalProperties: false };
  };
  return {
    "~standard": {
      version: 1,
      vendor: "skillc",
      jsonSchema: { input: describe, output: describe },
      validate: (value) =>
        isRecord(value) && required.every((key) => typeof value[key] === "string")
          ? { value: value as ToolInput }
          : { issues: [{ message: `Give ${required.map((key) => `"${key}"`).join(" and ")} as text.` }] },
    },
  };
}
