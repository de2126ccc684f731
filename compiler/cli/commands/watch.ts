import { messageOf } from "../../../runtime/errors.js";
import { MANIFEST_FILE, type Manifest } from "../../../runtime/manifest.js";
import { changedParts } from "../../model/output-files.js";
import { watch } from "../../pipeline/watch.js";
import { visibleLine } from "../../util/visible.js";
import { note, print } from "../terminal.js";
import { type BuildFlags, buildDocument, showBuild } from "./build.js";

const MOST_LISTED = 12;

export async function watchCommand(flags: BuildFlags): Promise<undefined> {
  let lastManifest: Manifest | undefined;
  let lastFindings: string | undefined;
  await watch(flags, {
    built(run, milliseconds) {
      const findings = JSON.stringify(run.diagnostics);
      if (findings === lastFindings && run.written.length + run.removed.length === 0) return;
      const { manifest } = run;
      const changes =
        lastManifest && manifest
          ? [
              ...changedParts(lastManifest, manifest).map((source) => `changed ${source}`),
              ...run.written.filter((file) => file !== MANIFEST_FILE).map((file) => `wrote ${file}`),
              ...run.removed.map((file) => `removed ${file}`),
            ]
          : [];
      lastFindings = findings;
      lastManifest = manifest ?? lastManifest;
      // A stream of builds cannot be one document, so each gets a line.
      if (flags.format === "json") return print(JSON.stringify({ ...buildDocument(run), changes }));
      showBuild(run, flags, milliseconds);
      for (const change of changes.slice(0, MOST_LISTED)) print(`  ${visibleLine(change)}`);
      if (changes.length > MOST_LISTED) print(`  and ${changes.length - MOST_LISTED} more`);
    },
    failed(error) {
      lastFindings = undefined;
      note(`error: ${messageOf(error)}`);
    },
  });
  note("Watching for changes. Ctrl-C stops.");
}
