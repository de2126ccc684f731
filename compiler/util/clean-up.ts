/** Runs `cleanUp` when `work` ends, or when the process exits first. */
export async function withCleanUp<Result>(cleanUp: () => unknown, work: () => Promise<Result>): Promise<Result> {
  process.on("exit", cleanUp);
  try {
    return await work();
  } finally {
    cleanUp();
    process.off("exit", cleanUp);
  }
}
