import { isRecord, isText } from "./fields.js";

export type ToolInput = Record<string, string>;

/** The description of each argument. A description inside an array makes the argument a list of strings. */
export type ToolKeys = Record<string, string | readonly [string]>;

export type ToolJsonSchema = {
  type: "object";
  properties: Record<
    string,
    { type: "string" | "array"; description: string; enum?: string[]; items?: { type: "string" } }
  >;
  required: string[];
  additionalProperties: false;
};

/** A Standard Schema that also provides its JSON Schema, which is all that most frameworks need. */
export interface ToolSchema {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly types?: { readonly input: ToolInput; readonly output: ToolInput };
    validate(value: unknown): { value: ToolInput; issues?: undefined } | { issues: { message: string }[] };
    readonly jsonSchema: { input(options?: unknown): ToolJsonSchema; output(options?: unknown): ToolJsonSchema };
  };
}

/** Models often leave out a list that would be empty. */
const fits = (value: unknown, key: unknown): boolean =>
  isText(key) ? isText(value) : value == null || (Array.isArray(value) && value.every(isText));

/** Every key is required, for OpenAI's strict mode. A wrong name passes, so that the tool can say what is right. */
export function toolSchema(keys: ToolKeys, names?: () => string[] | undefined): ToolSchema {
  const required = Object.keys(keys);
  // The schema is created on each call, because the names change and some hosts mutate it.
  const describe = (): ToolJsonSchema => {
    const allowed = names?.();
    const properties: ToolJsonSchema["properties"] = {};
    for (const [key, description] of Object.entries(keys)) {
      properties[key] = isText(description)
        ? { type: "string", description, ...(allowed && { enum: allowed }) }
        : { type: "array", description: description[0], items: { type: "string" } };
    }
    return { type: "object", properties, required: [...required], additionalProperties: false };
  };
  return {
    "~standard": {
      version: 1,
      vendor: "skillc",
      jsonSchema: { input: describe, output: describe },
      validate: (value) =>
        isRecord(value) && required.every((key) => fits(value[key], keys[key]))
          ? { value: value as ToolInput }
          : {
              issues: [
                {
                  message: `Give ${required.map((key) => `"${key}"${isText(keys[key]) ? "" : " (a list)"}`).join(" and ")} as text.`,
                },
              ],
            },
    },
  };
}
