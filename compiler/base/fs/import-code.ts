/** Imports the source text of an ES module, without a temporary file. Stack traces show it as `name`. */
export async function importCode(code: string, name: string): Promise<Record<string, unknown>> {
  const source = Buffer.from(`${code}\n//# sourceURL=${name}`);
  return await import(`data:text/javascript;base64,${source.toString("base64")}`);
}
