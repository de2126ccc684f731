/** The default patterns of test runners. Each runs such a file wherever it is in a project. */

const SCRIPT = String.raw`\.[cm]?[jt]sx?`;
const PATTERNS = [
  // Vitest, Jest, Playwright, Bun, Deno and Node.
  `[^/]*[._-](test|spec|bench|benchmark|test-d)${SCRIPT}`,
  `test(-[^/]*)?${SCRIPT}`,
  `(test|__tests__|__mocks__)/.*${SCRIPT}`,
  // pytest, which also runs the examples in test*.txt, unittest, and Go.
  String.raw`test[^/]*\.(py|txt)|conftest\.py|[^/]*_test\.(py|go)`,
];
const TEST_FILE = new RegExp(`(^|/)(${PATTERNS.join("|")})$`, "is");

/** The skill's own name counts too, because it is the name of its folder. */
export const isTestFile = (skill: string, path: string): boolean => TEST_FILE.test(`${skill}/${path}`);
