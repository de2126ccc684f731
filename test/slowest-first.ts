import { BaseSequencer } from "vitest/node";

const SLOWEST = [
  "next",
  "bundlers",
  "package-managers",
  "monorepo",
  "snippets",
  "writer",
  "histories",
  "gate",
  "forks",
  "baseline",
];
const rankOf = ({ moduleId }) => [...SLOWEST, ""].findIndex((name) => !name || moduleId.endsWith(`/${name}.test.ts`));

/** Starts the slow files first, so that no core is idle while one of them runs at the end. */
export default class SlowestFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).toSorted((a, b) => rankOf(a) - rankOf(b));
  }
}
