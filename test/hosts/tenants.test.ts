import { setTimeout as sleep } from "node:timers/promises";
import { build } from "skillc/compiler";
import { parseSkill } from "skillc/markdown";
import { loadAgent } from "skillc/node";
import { expect, test } from "vitest";
import { dynamicModule, project, skill } from "../support.js";
import { WITH_HOSTS } from "./sample.js";

/** What goes wrong for a tenant, by the last digit of its number. */
const FAULTS = { 1: "row", 2: "throws", 3: "hangs", 4: "body" };

const database = (id, fault, hang) => ({
  async rows() {
    await sleep(Number(/\d+/.exec(id)[0]) % 7);
    return {
      [id]: parseSkill(skill(`Playbook of ${id}`, `Body of ${id}`)),
      ...(fault === "row" && { bad: { markdown: id } }),
    };
  },
  async tone() {
    if (fault === "throws") throw new Error(`No tone for ${id}`);
    return fault === "hangs" ? hang() : { description: `Tone of ${id}`, markdown: `Speak as ${id}` };
  },
});

test("1,000 concurrent sessions over 100 tenants: no leak, good skills served, every failure reported", async () => {
  const files = {
    "shared.md": skill("Shared playbook", "For all"),
    "tone.md": skill("House tone", "Never for tenants"),
    "tone.ts": dynamicModule("({ context }) => context.db.tone()"),
    "rows.ts": dynamicModule("({ context }) => context.db.rows()"),
  };
  const agent = await loadAgent((await build({ cwd: project(files, WITH_HOSTS) })).out);

  async function serve(number) {
    const [id, fault] = [`tenant-${number}-x`, FAULTS[number % 10]];
    const errors = [];
    const deadline = new AbortController();
    // Timers fire in order, so the other resolver has always answered by then.
    const hang = () => new Promise(() => setTimeout(() => deadline.abort(), 1000));
    let reads = 0;
    const markdown = async () => (fault === "body" && ++reads === 1 ? Promise.reject(new Error(id)) : `Notes of ${id}`);
    const session = await agent.session({
      auth: { principalId: id },
      context: { db: database(id, fault, hang) },
      skills: { notes: { description: "Notes", markdown } },
      signal: deadline.signal,
      onError: (error) => errors.push(error),
    });

    const { load_skill: load } = session.tools();
    const hasTone = fault !== "throws" && fault !== "hangs";
    expect(session.skills.map(({ name }) => name)).toEqual(["notes", "shared", id, ...(hasTone ? ["tone"] : [])]);
    if (fault === "body") expect(await load.execute({ name: "notes" })).toContain("cannot be read");
    const bodies = await Promise.all(session.skills.map(({ name }) => load.execute({ name })));
    expect(bodies).toEqual([`Notes of ${id}`, "For all", `Body of ${id}`, ...(hasTone ? [`Speak as ${id}`] : [])]);

    const everything = JSON.stringify([
      session.systemPrompt(),
      await session.allInstructions(),
      await session.search("playbook tone tenant", { limit: 50 }),
      await load.execute({ name: "gone" }),
      errors.map(({ message }) => message),
      session,
    ]);
    expect([...new Set(everything.match(/tenant-\d+-x/g))]).toEqual([id]);
    const codes = {
      row: "invalid-definition",
      throws: "dynamic-failed",
      hangs: "dynamic-failed",
      body: "file-unreadable",
    };
    expect(errors.map(({ code }) => code)).toEqual(fault ? [codes[fault]] : []);
    return errors.length;
  }
  const failures = await Promise.all(Array.from({ length: 1000 }, (_, index) => serve(index % 100)));
  expect(failures.filter(Boolean)).toHaveLength(400);
});
