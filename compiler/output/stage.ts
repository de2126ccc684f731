import type { Worker } from "node:worker_threads";
import { fs } from "../../runtime/adapters/node-builtins.js";
import type { PlannedFile } from "../model/plan.js";
import { distFile } from "../util/package-files.js";
import { type Batch, batchWriter } from "./batch.js";

/** With fewer files, the work is done before a second thread has started. */
export const MANY_FILES = 500;
const BATCH_FILES = 64;
const MOST_WAITING = 64;

export interface Stage {
  folder: string;
  /** How many files have been added. */
  count: number;
  /** `expected` is roughly how many there will be in all. */
  add(files: readonly PlannedFile[], expected: number): void;
  finish(): Promise<void>;
  abandon(): void;
}

/**
 * Writes files into a new folder. With many, a second thread starts on them while this one goes on compiling, and
 * `finish` joins in on what is left.
 */
export function createStage(folder: string): Stage {
  fs.mkdirSync(folder);
  const staging = { folder, next: new Int32Array(new SharedArrayBuffer(4)) };
  const write = batchWriter(staging);
  /** Closed, and perhaps not taken yet. */
  let waiting: Batch[] = [];
  let open: Batch = { number: 0, files: [] };
  let writtenHere = 0;
  let failure: unknown;
  let helper: { thread: Worker; done: Promise<unknown> } | undefined;

  function startHelper(): NonNullable<typeof helper> {
    const { Worker } = process.getBuiltinModule("node:worker_threads");
    const thread = new Worker(distFile("writer-thread.js"), { workerData: staging, execArgv: [] });
    return { thread, done: new Promise((resolve) => thread.on("message", resolve).on("error", resolve)) };
  }

  /** Writes the oldest batches until no more than `most` wait, which also bounds the memory that they hold. */
  function catchUp(most: number): void {
    waiting = waiting.filter(({ number }) => number >= Atomics.load(staging.next, 0));
    try {
      while (waiting.length > most && !failure) if (write(waiting.shift() as Batch)) writtenHere++;
    } catch (error) {
      failure = error;
    }
  }

  function closeBatch(): void {
    waiting.push(open);
    helper?.thread.postMessage(open);
    open = { number: open.number + 1, files: [] };
    catchUp(MOST_WAITING);
  }

  const stage: Stage = {
    folder,
    count: 0,
    add(files, expected) {
      if (stage.count === 0 && expected >= MANY_FILES) helper ??= startHelper();
      for (const file of files) {
        const { path, size, sha256, executable, copyOf } = file;
        stage.count++;
        open.files.push({ path, size, sha256, executable, content: copyOf ?? file.read() });
        if (open.files.length === BATCH_FILES) closeBatch();
        file.release?.();
      }
    },
    async finish() {
      closeBatch();
      helper?.thread.postMessage(null);
      catchUp(0);
      const error = failure ?? (writtenHere < open.number && (await helper?.done));
      if (error) throw error;
    },
    abandon() {
      Atomics.store(staging.next, 0, -1);
      helper?.thread.terminate();
    },
  };
  return stage;
}
