import { expect, test } from "vitest";
import { commitAll, git, skill, write } from "../../../support.js";
import { collection, user } from "../../stages/sources/support.js";

test.each([
  ["earlier", "later", "merge"],
  ["later", "earlier", "diff3"],
])("when the %s pin's branch merges the %s (%s), --keep-pins takes the later", async (ours, theirs, style) => {
  const [remote, me, pins] = [collection(), user(), {}];
  await me.run("add", remote.url);
  commitAll(me.cwd);
  for (const branch of ["earlier", "later"]) {
    git(me.cwd, "switch", "-c", branch, "main");
    remote.push({ "skills/a/SKILL.md": skill(branch), [`skills/${branch}/SKILL.md`]: skill() });
    await me.run("update");
    pins[branch] = me.lock();
    commitAll(me.cwd);
  }
  remote.push({ "skills/a/SKILL.md": skill("Nobody has reviewed this") });
  git(me.cwd, "switch", ours);
  expect(() => git(me.cwd, "-c", `merge.conflictStyle=${style}`, "merge", theirs)).toThrow();
  if (style === "diff3") git(remote.folder, "config", "uploadpack.allowFilter", "true");
  expect(await me.json("update", "--keep-pins")).toMatchObject({ status: 0, changes: [] });
  expect(me.lock()).toBe(pins.later);
});

test.each(["update", "add"])("%s fetches a commit again if the cache has lost a skill of it", async (command) => {
  const [remote, me] = [collection(), user()];
  await me.run("add", remote.url, "--name", "up");
  const lock = me.lock();
  write(me.cache, { [`git/${remote.head()}/files/skills/b`]: null });
  write(me.cwd, { "more/d.md": skill() });
  expect((await me.run(command, command === "add" ? "path:more" : "--keep-pins")).status).toBe(0);
  expect(me.lock()).toBe(lock);
  expect(await me.built()).toContain("b");
});
