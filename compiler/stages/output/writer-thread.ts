import { type Batch, batchWriter } from "./batch.js";

const { parentPort, workerData } = process.getBuiltinModule("node:worker_threads");
const write = batchWriter(workerData);

// `null` asks for a reply once every earlier batch is written.
parentPort?.on("message", (batch: Batch | null) => (batch ? write(batch) : parentPort.postMessage(null)));
