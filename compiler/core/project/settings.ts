import { parse } from "jsonc-parser";
import { isRecord } from "../../../runtime/fields.js";
import { extendedBy, type Layer, type Settings } from "./layers.js";

/** Reads what it can of a config, or of a package.json. An old commit's config need not be valid today. */
export function settingsIn(text = ""): Settings {
  const data: unknown = parse(text.replace(/^\ufeff/, ""), [], { allowTrailingComma: true });
  return isRecord(data) ? data : {};
}

export const listIn = (value: unknown): string[] =>
  Array.isArray(value) ? value.flatMap((each) => (typeof each === "string" && each.trim()) || []) : [];

/** Reads what it can of a config and of the files that it extends. */
export function layersAt(start: string, read: (file: string) => string | undefined): Layer[] {
  const layers: Layer[] = [];
  for (let file: string | undefined = start; file && !layers.some((each) => each.file === file); ) {
    const layer: Layer = { file, settings: settingsIn(read(file)) };
    layers.push(layer);
    file = extendedBy(layer);
  }
  return layers;
}
