import type { Worker } from "node:worker_threads";
import { fs } from "../../../runtime/adapters/node-builtins.js";
import { distFile } from "../../base/fs/package-files.js";
import type { PlannedFile } from "../../core/model/plan.js";
import { type Batch, batchWriter } from "./batch.js";

/** A second thread is used from this many files. With fewer, the work is done before the thread has started. */
export const MANY_FILES = 500;
const BATCH_FILES = 64;
/** Kept low, because content that waits long is freed only by a full garbage collection, which raises peak memory. */
const MAX_WAITING_BATCHES = 8;

export interface Stage {
  folder: string;
  /** How many files have been added. */
  count: number;
  /** Queues files to write. `expected` is an estimate of the total number. */
  add(files: readonly PlannedFile[], expected: number): void;
  finish(): Promise<void>;
  abandon(): void;
}

/** Writes files into a new folder. If there are many, a second thread writes while this one goes on compiling. */
export function createStage(folder: string): Stage {
  fs.mkdirSync(folder);
  const staging = { folder, next: new Int32Array(new SharedArrayBuffer(4)) };
  const write = batchWriter(staging);
  /** Full batches that may not have been claimed yet. */
  const waiting: Batch[] = [];
  let open: Batch = { number: 0, files: [] };
  let writtenHere = 0;
  let failure: unknown;
  let worker: { thread: Worker; done: Promise<unknown> } | undefined;

  function startWorker(): NonNullable<typeof worker> {
    const { Worker } = process.getBuiltinModule("node:worker_threads");
    // The thread keeps nothing between batches, so a small heap is enough.
    const resourceLimits = { maxYoungGenerationSizeMb: 3 };
    const thread = new Worker(distFile("writer-thread.cjs"), { workerData: staging, execArgv: [], resourceLimits });
    return { thread, done: new Promise((resolve) => thread.on("message", resolve).on("error", resolve)) };
  }

  /** Writes the oldest batches until at most `limit` are waiting. This also bounds the memory that they use. */
  function catchUp(limit: number): void {
    const isClaimed = ({ number }: Batch): boolean => number < Atomics.load(staging.next, 0);
    try {
      while (waiting[0] && !failure && (waiting.length > limit || isClaimed(waiting[0]))) {
        const batch = waiting.shift() as Batch;
        if (write(batch)) writtenHere++;
        // V8 may allocate these tuples among long-lived objects, where they would keep their content in memory.
        for (const file of batch.files) file.fill("");
      }
    } catch (error) {
      failure = error;
    }
  }

  function closeBatch(thread: Worker | undefined): void {
    waiting.push(open);
    thread?.postMessage(open);
    open = { number: open.number + 1, files: [] };
    catchUp(MAX_WAITING_BATCHES);
  }

  const stage: Stage = {
    folder,
    count: 0,
    add(files, expected) {
      if (stage.count === 0 && expected >= MANY_FILES) worker ??= startWorker();
      for (const file of files) {
        const { path, size, sha256, executable, held, copyOf } = file;
        if (open.files.length === BATCH_FILES) closeBatch(worker?.thread);
        stage.count++;
        open.files.push([path, executable, held ?? (copyOf ? { from: copyOf, size, sha256 } : file.read())]);
        file.held = undefined;
      }
    },
    async finish() {
      // The last batch has the manifest, which sending would copy twice.
      closeBatch(undefined);
      worker?.thread.postMessage(null);
      catchUp(0);
      const error = failure ?? (writtenHere < open.number && (await worker?.done));
      if (error) throw error;
    },
    abandon() {
      Atomics.store(staging.next, 0, -1);
      worker?.thread.terminate();
    },
  };
  return stage;
}
