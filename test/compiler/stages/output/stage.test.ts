import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { plannedContent } from "../../../../compiler/core/model/plan.js";
import { createStage } from "../../../../compiler/stages/output/stage.js";
import { emptyFolder } from "../../../support.js";

test("few files wait in memory when no other thread takes them", async () => {
  const stage = createStage(path.join(emptyFolder(), "files"));
  const files = Array.from({ length: 1500 }, (_, index) => plannedContent(`${index}.txt`, "text"));
  // A low estimate starts no second thread, which is the same as one that has fallen behind.
  stage.add(files, 0);
  expect(files.length - fs.readdirSync(stage.folder).length).toBeLessThan(600);
  await stage.finish();
  expect(fs.readdirSync(stage.folder)).toHaveLength(files.length);
});
