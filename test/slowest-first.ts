import { BaseSequencer } from "vitest/node";

const SLOW = /[/\\](next|bundlers|package-managers|monorepo|snippets|histories|writer|baseline)\.test\.ts$/;

/** Starts the slow files first, so that no core is idle while one of them runs at the end. */
export default class SlowestFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).toSorted((a, b) => SLOW.test(b.moduleId) - SLOW.test(a.moduleId));
  }
}
