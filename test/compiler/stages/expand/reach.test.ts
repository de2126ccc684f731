import fs from "node:fs";
import path from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { compile } from "../../../../compiler/index.js";
import { skillc } from "../../../cli.js";
import {
  brief,
  commitAll,
  config,
  emptyFolder,
  project,
  read,
  short,
  skill,
  snapshot,
  under,
  upstream,
  write,
} from "../../../support.js";
import { user } from "../sources/support.js";
import { compileBody, md, problemsOf, textsOf } from "./support.js";

const KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nshort\n-----END OPENSSH PRIVATE KEY-----\n";
const outside = () => write(emptyFolder(), { "x.md": "Outside." });

test.each([
  [".env", { "agent/lib/.env": "A=1" }, "looks like a secret"],
  [".env.md", { "agent/lib/.env.md": "A=1" }, "looks like a secret"],
  ["x.md", { ".env": "A=1", "agent/lib/x.md": { link: "../../.env" } }, "looks like a secret"],
  ["x.md", { "data.json": "{}", "agent/lib/x.md": { link: "../../data.json" } }, "not a Markdown file"],
  ["x.txt", { "agent/lib/x.txt": "Text" }, "not a Markdown file"],
  ["x.md", { "agent/lib/x.md": KEY }, "private key"],
  ["x.md", { "agent/lib/x.md": "Notes", ".gitignore": "x.md" }, "ignored by git"],
  [
    "x.md",
    { "private/y.md": "Notes", "agent/lib/x.md": { link: "../../private/y.md" }, ".gitignore": "private/" },
    "ignored by git",
  ],
  ["../../.git/x.md", { ".git/x.md": "Notes" }, "git's own"],
  ["../../.skillc/x.md", { ".skillc/x.md": "Notes" }, "in the output"],
  ["x.md", { "agent/lib/x.md": { link: "/etc/hostname" } }, "outside the repository"],
])("%s is neither included nor carried, with %j", async (name, files, why) => {
  expect(problemsOf(await compileBody(md(`@include ../lib/${name}`), files))).toEqual([expect.stringContaining(why)]);
  expect(Object.keys(textsOf(await compileBody(`[x](../lib/${name})`, files)))).toEqual(["a/SKILL.md"]);
});

test("an include leaves the repository only into allowRoots, and never by an absolute path", async () => {
  const folder = outside();
  const body = md(`@include ../../../${path.basename(folder)}/x.md`);
  expect(brief(await compileBody(body))).toEqual(["error invalid-include a.md:5"]);
  const allowed = config({ allowRoots: [folder] });
  expect(textsOf(await compileBody(body, allowed))).toEqual({ "a/SKILL.md": "Outside.\n" });
  expect(brief(await compileBody(md(`@include ${folder}/x.md`), allowed))).toEqual(["error invalid-include a.md:5"]);
});

test.each([
  ["an installed package", "node_modules/pack", { package: "pack", trust: ["a"] }, {}],
  ["a submodule", "vendor/pack", { path: "vendor/pack" }, { "vendor/pack/.git": "" }],
  [
    "a submodule in a folder of the project",
    "vendor/pack",
    { path: ".", dir: "vendor/pack" },
    { "vendor/pack/.git": "" },
  ],
  ["an ignored folder", "vendor/pack", { path: "vendor/pack" }, { ".gitignore": "vendor" }],
])("%s reaches its own files, and none of the project's", async (_, folder, source, more) => {
  const withBody = (body) => {
    const files = under(folder, {
      "skills/a/SKILL.md": skill("d", body),
      "own.md": "Own.\n",
      "sly.md": { link: "../../agent/lib/plan.md" },
    });
    return compile({
      cwd: project({}, { ...files, ...more, "agent/lib/plan.md": "Plan.", ...config({ sources: { pack: source } }) }),
    });
  };
  for (const target of ["../../../../agent/lib/plan.md", "../../sly.md"]) {
    expect(problemsOf(await withBody(md(`@include ${target}`)))).toEqual([
      expect.stringContaining("outside its source"),
    ]);
    expect(textsOf(await withBody(`[a](${target})`))).toEqual({ "a/SKILL.md": `[a](${target})` });
  }
  expect(textsOf(await withBody(md("@include ../../own.md")))).toEqual({ "a/SKILL.md": "Own.\n" });
});

const LINKING = md(
  "[The list](../../references/check%20list.md#top), ![a](<../../art/a b.png>) and `../../references/more.md`.",
  "[b](../b/SKILL.md), [env](../../.env), [gone](../../gone.md), [out](../../../../listing.json) and [old](../../drafts/x.md).",
  "```",
  "[code](../../README.md)",
  "```",
);
const library = () =>
  upstream({
    "README.md": "# Skills",
    ".env": "A=1",
    "drafts/x.md": "Draft",
    "art/a b.png": "picture",
    "references/check list.md": "See [deep](deep/x.md) and [back](../skills/a/notes/n.md).\n",
    "references/deep/x.md": "Deep.\n",
    "references/more.md": Array.from({ length: 11 }, (_, n) => `[${n}](${n}.md)\n`).join(""),
    ...Object.fromEntries(Array.from({ length: 11 }, (_, n) => [`references/${n}.md`, "Entry"])),
    "skills/a/SKILL.md": skill("Skill a", LINKING),
    "skills/a/notes/n.md": "[x]: ../../../references/deep/x.md\n",
    "skills/b/SKILL.md": skill("Skill b", "Then [c](../c/guide.md).\n"),
    "skills/c/SKILL.md": skill("Skill c"),
    "skills/c/guide.md": "Guide.\n",
    "skills/d/SKILL.md": skill("Skill d"),
  });

test("a source's linked files travel, add takes the linked skills, and a fork builds the same", async () => {
  const source = library();
  const { cwd, run, json, built, forget } = user(project({}, config({ exclude: ["drafts/**"] })));
  const added = await run("add", source.url, "--skill", "a", "--name", "lib");
  expect(added.stderr).toContain('Also added "b", since "a" links to it.\nAlso added "c", since "b" links to it.');
  expect(await built()).toEqual(["a", "b", "c"]);
  const files = snapshot(path.join(cwd, ".skillc/skills/a"));
  expect(files).toEqual({
    "SKILL.md": expect.stringContaining(
      LINKING.replace("../../references/check", "_linked/references/check")
        .replace("../../art/a b", "_linked/art/a%20b")
        .replace("../../references/more", "_linked/references/more"),
    ),
    "notes/n.md": "[x]: ../_linked/references/deep/x.md\n",
    "_linked/art/a b.png": "picture",
    "_linked/references/check list.md": "See [deep](deep/x.md) and [back](../../notes/n.md).\n",
    "_linked/references/deep/x.md": "Deep.\n",
    "_linked/references/more.md": read(source.folder, "references/more.md"),
  });

  for (const name of ["a", "b", "c"]) await run("fork", name);
  forget();
  await built();
  expect(snapshot(path.join(cwd, ".skillc/skills/a"))).toEqual(files);
  source.push({ "references/deep/x.md": "Deeper.\n" });
  expect(short(await json("update"))).toEqual(["review file-changed a _linked/references/deep/x.md"]);
});

test("an included or linked file that was changed in the cache fails the build", async () => {
  for (const body of [md("@include ../../x.md"), "[x](../../x.md)"]) {
    const source = upstream({ "skills/a/SKILL.md": skill("d", body), "x.md": "Text" });
    const { run, json, cache } = user();
    await run("add", source.url);
    write(cache, { [`git/${source.head()}/files/x.md`]: "Other" });
    expect(brief(await json("build"))).toEqual(["error changed-cache collection:x.md"]);
  }
});

test("a fork includes its own files and those in agent/lib, also while an update is reviewed", async () => {
  const source = upstream({
    "skills/a/SKILL.md": skill("d", md("@include part.md", "", "End.")),
    "skills/a/part.md": "One.\n",
  });
  const { cwd, run, json } = user(project({}, { "agent/lib/tone.md": "Be kind.\n", "notes.md": "Ours." }));
  await run("add", source.url);
  await run("fork", "a");
  write(cwd, {
    "agent/skills/a/SKILL.md": skill("d", md("@include part.md", "", "End.", "@include ../../lib/tone.md")),
  });
  source.push({ "skills/a/part.md": "Two.\n" });
  expect(short(await json("update"))).toEqual(["review body-changed a", "review file-changed a part.md"]);
  await run("build");
  expect(read(cwd, ".skillc/skills/a/SKILL.md")).toContain("Two.\n\nEnd.\nBe kind.\n");
  source.push({ "skills/a/part.md": md("@include ../../../notes.md") });
  expect((await run("update")).status).toBe(1);
  expect(problemsOf(await json("build"))).toEqual([expect.stringContaining("out of a fork's reach")]);
});

test("the user's own skill carries only Markdown, from agent/lib or its own source", async () => {
  const links = "[a](../lib/a.md) [b](../lib/b.json) [c](../../docs/c.md)\n";
  const result = await compile({
    cwd: project(
      { "own.md": skill("d", links + md("@include ../lib/part.md")) },
      {
        ...under("agent/lib", {
          "a.md": "{{skillc:v}}\n",
          "b.json": "{}",
          "part.md": "[d](sub/d.md)",
          "sub/d.md": "D",
        }),
        "docs/c.md": "C",
        ...under("team", {
          "skills/t/SKILL.md": skill("d", "[e](../../e.md) [f](../../f.sh)"),
          "e.md": "E",
          "f.sh": "ls",
        }),
        ...config({ variables: { v: "A" }, sources: { team: { path: "team", dir: "skills" } } }),
      },
    ),
  });
  expect(textsOf(result)).toEqual({
    "own/SKILL.md": `${links.replace("../lib/a", "_linked/lib/a")}[d](_linked/lib/sub/d.md)\n`,
    "own/_linked/lib/a.md": "A\n",
    "own/_linked/lib/sub/d.md": "D",
    "t/SKILL.md": "[e](_linked/e.md) [f](../../f.sh)",
    "t/_linked/e.md": "E",
  });
});

test("a zip carries what it links to in other skills, unless those are not exported", async () => {
  const cwd = project({
    "a/SKILL.md": skill("d", "[1](../b/SKILL.md) [2](../b/r/x.md) [3](../host/x.md)\n"),
    "b/SKILL.md": skill("d", "Body b\n"),
    "b/r/x.md": "X",
    "host/SKILL.md": skill("d", "b", "disable-model-invocation: true\n"),
    "host/x.md": "Private",
  });
  await skillc(cwd, "export", "zips", "--as", "zip");
  const files = Object.entries(unzipSync(fs.readFileSync(path.join(cwd, "zips/a.zip"))));
  expect(Object.fromEntries(files.map(([name, bytes]) => [name, strFromU8(bytes)]))).toEqual({
    "a/SKILL.md": expect.stringContaining("[1](_linked/b/b.skill.md) [2](_linked/b/r/x.md) [3](../host/x.md)"),
    "a/_linked/b/b.skill.md": "Body b\n",
    "a/_linked/b/r/x.md": "X",
  });
});

test("targets get the expanded text, and one that is included is refused", async () => {
  const cwd = project(
    { "a.md": skill("d", md("@include ../../notes.md")) },
    { "notes.md": "Notes.\n", ...config({ targets: ["t"] }) },
  );
  commitAll(cwd);
  await skillc(cwd, "build");
  expect(read(cwd, "t/a/SKILL.md")).toMatch(/\n\nNotes\.\n$/);
  expect((await skillc(write(cwd, config({ targets: ["t", "notes.md"] })), "build")).stderr).toContain(
    "is also a source",
  );
});

test("a folder in skillDirs carries its own Markdown, whose folder is then no stray", async () => {
  const files = under("shared", { "s/SKILL.md": skill("d", "[n](../_parts/n.md)"), "_parts/n.md": "N" });
  const result = await compile({ cwd: project({}, { ...files, ...config({ skillDirs: ["shared"] }) }) });
  expect([brief(result), textsOf(result)]).toEqual([
    [],
    { "s/SKILL.md": "[n](_linked/_parts/n.md)", "s/_linked/_parts/n.md": "N" },
  ]);
});

test("a fork still includes upstream's shared file, and serves a profile that has another agent", async () => {
  const source = upstream({
    "skills/a/SKILL.md": skill("d", md("@include ../../shared/t.md")),
    "shared/t.md": "Theirs.\n",
  });
  const files = {
    "de/instructions.md": "Kurz.",
    "agent/lib/x.md": "Ours.\n",
    ...config({ profiles: { de: { agent: "de" } } }),
  };
  const { cwd, run } = user(project({}, files));
  await run("add", source.url);
  await run("fork", "a");
  fs.appendFileSync(path.join(cwd, "agent/skills/a/SKILL.md"), md("@include ../../lib/x.md"));
  expect(await run("build", "--strict")).toMatchObject({ status: 0 });
  expect(read(cwd, ".skillc.de/skills/a/SKILL.md")).toContain("Theirs.\nOurs.\n");
});

test("each link of an included line is rewritten once", async () => {
  const files = {
    "SKILL.md": skill("d", md("@include ref/part.md")),
    "ref/part.md": "[a](../n.md) [n.md](n.md)\n",
    "n.md": "",
    "ref/n.md": "",
  };
  expect(textsOf(await compile({ cwd: project(under("a", files)) }))["a/SKILL.md"]).toBe(
    "[a](n.md) [ref/n.md](ref/n.md)\n",
  );
});

test("an update that detaches a fork shows the files and the profiles that lose it", async () => {
  const source = upstream({
    "skills/a/SKILL.md": skill("d", "[r](../../r.md)"),
    "skills/b/SKILL.md": skill(),
    "r.md": "R",
  });
  const { run, json } = user(
    project({}, { "de/instructions.md": "Kurz.", ...config({ profiles: { de: { agent: "de" } } }) }),
  );
  await run("add", source.url);
  await run("fork", "a");
  source.push({ "skills/a": null });
  const breaking = (await json("update", "--dry-run")).changes.filter(({ level }) => level === "breaking");
  expect(breaking.map(({ kind, profiles }) => [kind, profiles])).toEqual([
    ["skill-removed", ["de"]],
    ["file-removed", undefined],
  ]);
});
