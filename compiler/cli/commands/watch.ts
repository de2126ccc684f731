import { messageOf } from "../../../runtime/errors.js";
import { MANIFEST_FILE, type Manifest } from "../../../runtime/manifest.js";
import { visibleLine } from "../../base/text/visible.js";
import { createCompiler } from "../../build/create-compiler.js";
import { type Listener, watch } from "../../build/watch.js";
import { changedParts } from "../../core/model/output-files.js";
import { type BuildFlags, buildDocument, showBuild } from "../show-build.js";
import { note, print, printTo, type Stream } from "../terminal.js";

const MOST_LISTED = 12;

/** Prints each build with the files that it changed. A build with no new output or diagnostics prints nothing. */
export function showBuilds(flags: BuildFlags, stream: Stream): Listener {
  let lastManifest: Manifest | undefined;
  return {
    built(run, { milliseconds, isRepeat }) {
      if (isRepeat) return;
      const { manifest } = run;
      const changes =
        lastManifest && manifest
          ? [
              ...changedParts(lastManifest, manifest).map((source) => `changed ${source}`),
              ...run.written.filter((file) => file !== MANIFEST_FILE).map((file) => `wrote ${file}`),
              ...run.removed.map((file) => `removed ${file}`),
            ]
          : [];
      lastManifest = manifest ?? lastManifest;
      // Each build is one line of JSON, because a stream of builds cannot be one document.
      if (flags.format === "json") return print(JSON.stringify({ ...buildDocument(run), changes }));
      showBuild(run, flags, milliseconds, stream);
      for (const change of changes.slice(0, MOST_LISTED)) printTo(stream, `  ${visibleLine(change)}`);
      if (changes.length > MOST_LISTED) printTo(stream, `  and ${changes.length - MOST_LISTED} more`);
    },
    failed: (error) => note(`error: ${messageOf(error)}`),
  };
}

export async function watchCommand(flags: BuildFlags): Promise<undefined> {
  await watch(createCompiler(flags), showBuilds(flags, "stdout"), true);
  note("Watching for changes. Ctrl-C stops.");
}
