import fs from "node:fs";
import { beforeEach } from "vitest";
import { madeFolders } from "./support.js";

// Files that the system has not yet flushed are far quicker to delete, so each test's folders go when it ends.
beforeEach(({ onTestFinished }) => {
  const earlier = madeFolders.length;
  onTestFinished(() => {
    for (const folder of madeFolders.splice(earlier))
      fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
});
