import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { removeProperty, setProperty } from "../../../../compiler/tools/update/edit-config.js";

function parsed(text) {
  const errors = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  expect(errors, text).toEqual([]);
  return value;
}

const commentsIn = (text) => text.match(/note/g)?.length;
const gap = fc.constantFrom(
  "",
  " ",
  "\n  ",
  "\r\n\t",
  " // note, }\n",
  " /* note */ ",
  "\n// note\n\n",
  " /* a\nnote */",
);

/** An object with blanks and comments wherever they may stand. */
const objectOf = (entries) =>
  fc.tuple(fc.array(gap, { minLength: 12, maxLength: 12 }), fc.boolean()).map(([gaps, hasTrailingComma]) => {
    const parts = entries.map(([key, value]) => `${gaps.pop()}"${key}": ${value}${gaps.pop()}`);
    return `{${parts.join(",")}${hasTrailingComma && parts.length > 0 ? "," : ""}${gaps.pop()}}`;
  });

const configs = fc
  .subarray(["b", "d", "f"])
  .chain((labels) =>
    labels.length > 0 ? objectOf(labels.map((label) => [label, '{ "git": "http://x//y" }'])) : fc.constant(undefined),
  )
  .chain((sources) => fc.shuffledSubarray([["out", '"o"'], ...(sources ? [["sources", sources]] : [])]))
  .chain(objectOf);

test("adding and removing a source change nothing else, and keep every comment", () => {
  const source = { path: 'a "quoted" $& path', skills: ["a"] };
  fc.assert(
    fc.property(configs, fc.constantFrom("a", "c", "g"), (text, label) => {
      const before = parsed(text);
      const added = setProperty(text, ["sources", label], source);
      expect(parsed(added)).toEqual({ ...before, sources: { ...before.sources, [label]: source } });
      expect(commentsIn(added)).toBe(commentsIn(text));
      for (const gone of Object.keys(parsed(added).sources)) {
        const removed = removeProperty(added, ["sources", gone]);
        const { [gone]: _, ...sources } = parsed(added).sources;
        expect({ sources: {}, ...parsed(removed) }).toEqual({ ...before, sources });
        expect(commentsIn(removed)).toBe(commentsIn(text));
      }
    }),
    { seed: 13, numRuns: 1000 },
  );
});

test.each([
  "{}\n",
  '{ "out": "o" }',
  '{\n  "out": "o", // Why\n}\n',
  '{\n  "sources": {\n    "z": { "path": "z" } // Last\n  }\n}',
])("removing a source gives %j back", (text) => {
  expect(removeProperty(setProperty(text, ["sources", "a"], { path: "a" }), ["sources", "a"])).toBe(text);
});
