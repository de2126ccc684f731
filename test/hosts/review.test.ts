import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { load } from "js-yaml";
import { expect, onTestFinished, test } from "vitest";
import {
  commitAll,
  emptyFolder,
  git,
  node,
  project,
  read,
  serve,
  short,
  skill,
  skillModule,
  write,
} from "../support.js";
import { npm, online } from "./install.js";
import { PACKED_CLI, snippet, WITH_HOSTS } from "./sample.js";

const WORKFLOW = snippet("docs/review.md", "runs-on");
const { jobs } = load(WORKFLOW);
const SCRIPT = "agent/skills/tea/scripts/run.sh";

const shell = (script, cwd, env) =>
  new Promise((resolve) => {
    execFile("bash", ["-e", "-c", script], { cwd, env: { ...process.env, ...env } }, (error, _, stderr) =>
      resolve({ status: error?.code ?? 0, stderr }),
    );
  });

function commitBuilt(cwd, files) {
  node(write(cwd, files), [PACKED_CLI, "build"]);
  commitAll(cwd);
}

/** A repository on a branch, whose main has gained a script of its own since the branch left it. */
function branched() {
  const cwd = project(
    { "tea/SKILL.md": skill(), "old.md": skill("Retired", "Gone") },
    { ".gitignore": "node_modules", ...WITH_HOSTS },
  );
  commitBuilt(cwd, {});
  git(cwd, "branch", "topic");
  commitBuilt(cwd, { "agent/skills/zoo/SKILL.md": skill("Feed animals"), "agent/skills/zoo/feed.sh": "ls" });
  git(cwd, "update-ref", "refs/remotes/origin/main", "main");
  git(cwd, "checkout", "topic");
  return cwd;
}

/** Merges the branch, fetches that commit as actions/checkout does, and runs the job's commands. */
async function pullRequest(origin) {
  git(origin, "checkout", "--detach", "main");
  git(origin, "merge", "--no-ff", "topic");
  git(origin, "update-ref", "refs/pull/1/merge", "HEAD");
  git(origin, "checkout", "topic");
  const [cwd, temporary] = [emptyFolder(), emptyFolder()];
  git(cwd, "init");
  git(cwd, "fetch", `--depth=${jobs.review.steps[0].with["fetch-depth"]}`, `file://${origin}`, "refs/pull/1/merge");
  git(cwd, "checkout", "--detach", "FETCH_HEAD");
  write(cwd, WITH_HOSTS);
  const env = { RUNNER_TEMP: temporary, GITHUB_STEP_SUMMARY: path.join(temporary, "summary.md") };
  const failed = [];
  for (const { name, run } of jobs.review.steps.filter((step) => step.run?.includes("skillc"))) {
    if ((await shell(run, cwd, env)).status !== 0) failed.push(name);
  }
  return { failed, summary: read(env.GITHUB_STEP_SUMMARY) };
}

function gitlabJob(cwd, base) {
  const { script } = load(snippet("docs/review.md", "merge_request_event")).skills;
  return shell(script.filter((line) => line !== "npm ci").join("\n"), cwd, { CI_MERGE_REQUEST_DIFF_BASE_SHA: base });
}

test("the workflow passes actionlint", () => {
  const cwd = write(emptyFolder(), { "skills.yml": WORKFLOW });
  expect(execFileSync("actionlint", ["skills.yml"], { cwd, encoding: "utf8" })).toBe("");
});

test("the job that runs the pull request's code cannot write, and the job that can write runs none", () => {
  expect(jobs.review.permissions).toEqual({ contents: "read" });
  expect(JSON.stringify(jobs.comment.steps)).not.toMatch(/checkout|npm|npx|node/);
});

test("a removal passes, a new script fails, --accept passes it, and a further edit fails again", async () => {
  const cwd = branched();
  const GATE = ["What changed for the model"];
  commitBuilt(cwd, { "agent/skills/old.md": null });
  const removal = await pullRequest(cwd);
  expect(removal).toEqual({ failed: [], summary: expect.stringContaining("`old`: skill removed") });
  expect(removal.summary).not.toContain("zoo");

  commitBuilt(cwd, { [SCRIPT]: "ls\n" });
  expect(await pullRequest(cwd)).toEqual({ failed: GATE, summary: expect.stringContaining("run.sh") });

  expect((await shell(snippet("docs/review.md", "--accept"), cwd)).status).toBe(0);
  commitAll(cwd);
  expect(await pullRequest(cwd)).toEqual({ failed: [], summary: expect.stringContaining("(1 accepted)") });

  commitBuilt(cwd, { [SCRIPT]: "ls -a\n" });
  expect((await pullRequest(cwd)).failed).toEqual(GATE);
});

test("at the root of a workspace, both jobs fail on a script in another project", async () => {
  const cwd = branched();
  git(cwd, "checkout", "main");
  write(cwd, {
    "package.json": '{ "workspaces": ["apps/*"] }',
    "apps/support/package.json": "{}",
    "apps/support/agent/instructions.md": "Hi",
  });
  const commit = (files) => node(write(cwd, files), [PACKED_CLI, "build", "--all"]) && commitAll(cwd);
  commit({ "apps/support/agent/skills/tea/SKILL.md": skill() });
  git(cwd, "checkout", "-B", "topic");
  commit({ [`apps/support/${SCRIPT}`]: "ls\n" });
  expect(await pullRequest(cwd)).toEqual({
    failed: ["What changed for the model"],
    summary: expect.stringContaining("in `apps/support`"),
  });
  expect(await gitlabJob(cwd, "main")).toEqual({ status: 1, stderr: expect.stringContaining("--fail-on sensitive") });
});

test("the CODEOWNERS advice covers the config and the approvals in every folder", () => {
  const patterns = snippet("docs/review.md", "@your-team").replace(/ +@your-team/g, "");
  const cwd = write(emptyFolder(), { ".gitignore": patterns });
  git(cwd, "init");
  // The patterns of CODEOWNERS follow the rules of .gitignore.
  const files = ["", "apps/a/"].flatMap((folder) =>
    ["skillc.accepted", "skillc.config.json", "package.json"].map((name) => folder + name),
  );
  expect(
    git(cwd, "check-ignore", ...files, "agent/instructions.md")
      .trim()
      .split("\n"),
  ).toEqual(files);
});

test("the comment is made once and then edited, and nobody else's is touched", async () => {
  const comments = [
    { id: 1, user: { login: "someone" }, body: "<!-- skillc -->\nQuoted" },
    { id: 2, user: { login: "github-actions[bot]" }, body: "Coverage" },
  ];
  const api = await serve(async (request, response) => {
    const { body } = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
    const call = `${request.method} ${request.url.split("?")[0].replace("/repos/team/bot/issues", "")}`;
    if (call === "POST /7/comments") comments.push({ id: 3, user: { login: "github-actions[bot]" }, body });
    else if (call === "PATCH /comments/3") comments[2].body = body;
    else if (call !== "GET /7/comments") response.statusCode = 404;
    response.setHeader("content-type", "application/json").end(JSON.stringify(comments));
  });
  onTestFinished(api.close);
  const env = {
    GITHUB_API_URL: api.url,
    GITHUB_REPOSITORY: "team/bot",
    NUMBER: "7",
    GH_TOKEN: "none",
    GH_CONFIG_DIR: emptyFolder(),
    GH_NO_UPDATE_NOTIFIER: "1",
    GH_TELEMETRY: "false",
  };
  async function commentsAfter(files) {
    expect(await shell(jobs.comment.steps.at(-1).run, write(emptyFolder(), files), env)).toEqual({
      status: 0,
      stderr: "",
    });
    return comments.slice(2).map(({ body }) => body.replace("<!-- skillc -->\n", ""));
  }
  const NOTHING = "## What changed for the model\n\nNothing changed for the model.\n";
  expect(await commentsAfter({ "report.md": NOTHING })).toEqual([]);
  expect(await commentsAfter({ "report.md": "$(touch x) `a`\n" })).toEqual(["$(touch x) `a`\n"]);
  expect(await commentsAfter({ "report.md": NOTHING })).toEqual([NOTHING]);
  expect(await commentsAfter({})).toEqual([expect.stringContaining("could not compare")]);
});

test("the README's job for a library passes an edit, and fails broken frontmatter, a script and a lost request", async () => {
  const workflow = snippet("README.md", "runs-on");
  const cases = JSON.stringify({ evals: [{ id: 1, prompt: "How long should sencha steep?" }] });
  const origin = write(emptyFolder(), {
    ".github/workflows/skills.yml": workflow,
    [`.github/${path.basename(process.env.SKILLC_TARBALL)}`]: fs.readFileSync(process.env.SKILLC_TARBALL),
    "skills/tea/SKILL.md": skill("Steep sencha"),
    "skills/tea/evals/evals.json": cases,
  });
  commitAll(origin);
  expect(execFileSync("actionlint", { cwd: origin, encoding: "utf8" })).toBe("");
  const prefix = emptyFolder();
  const summary = path.join(prefix, "summary.md");
  const env = {
    ...online(),
    npm_config_prefix: prefix,
    PATH: `${prefix}/bin:${process.env.PATH}`,
    GITHUB_STEP_SUMMARY: summary,
  };
  const [checkout, install, ...checks] = load(workflow).jobs.skills.steps;
  expect((await shell(install.run, origin, env)).status).toBe(0);
  async function failingStep(files) {
    commitAll(write(origin, files));
    const cwd = emptyFolder();
    git(cwd, "clone", `--depth=${checkout.with["fetch-depth"]}`, `file://${origin}`, ".");
    git(origin, "reset", "--hard", "HEAD^");
    for (const { run } of checks) if ((await shell(run, cwd, env)).status !== 0) return run.split(" ")[1];
    expect(git(cwd, "status", "--short", "--ignored")).toBe("");
  }
  expect(await failingStep({ "skills/tea/SKILL.md": skill("Steep sencha", "Wait.\n") })).toBe(undefined);
  expect(read(summary)).toContain("+Wait.");
  expect(await failingStep({ "skills/tea/SKILL.md": skill("Use when: steep sencha") })).toBe("lint");
  expect(await failingStep({ "skills/tea/run.sh": "ls" })).toBe("diff");
  expect(await failingStep({ "skills/tea/SKILL.md": skill("Make a drink") })).toBe("eval");
}, 240_000);

test("the GitLab job passes a removal, and fails a new script", async () => {
  const cwd = branched();
  const base = git(cwd, "rev-parse", "HEAD").trim();
  const job = () => gitlabJob(cwd, base);
  commitBuilt(cwd, { "agent/skills/old.md": null });
  expect((await job()).status).toBe(0);
  commitBuilt(cwd, { [SCRIPT]: "ls\n" });
  expect(await job()).toEqual({ status: 1, stderr: expect.stringContaining("--fail-on sensitive") });
});

const against = (cwd, ref) => JSON.parse(node(cwd, [PACKED_CLI, "diff", "--against", ref, "--format", "json"]).stdout);

test.each([false, true])("files in real Git LFS are compared by content (output committed: %s)", (isCommitted) => {
  const cwd = project(
    { "tea/SKILL.md": skill(), "tea/prices.csv": "old\n" },
    { ".gitattributes": "*.csv filter=lfs\n" },
  );
  git(cwd, "init");
  git(cwd, "lfs", "install", "--local");
  if (isCommitted) node(cwd, [PACKED_CLI, "build"]);
  commitAll(cwd);
  expect(git(cwd, "show", "HEAD:agent/skills/tea/prices.csv")).toMatch(/^version https/);
  expect(against(cwd, "HEAD").changes).toEqual([]);
  write(cwd, { "agent/skills/tea/prices.csv": "new\n" });
  expect(against(cwd, "HEAD").changes).toMatchObject([{ hunks: [{ lines: ["-old", "+new"] }] }]);
  write(cwd, { ".git/lfs/objects": null });
  expect(against(cwd, "HEAD").changes.map(({ kind }) => kind)).toContain("baseline-uncertain");
});

test("an update by real npm is uncertain only for a package that the build uses", () => {
  const cwd = project(
    { "a.ts": skillModule("markdown: ms(1e9),", 'import ms from "ms";') },
    { ".gitignore": "node_modules" },
  );
  npm(cwd, "install", "ms@2.1.2");
  commitAll(cwd);
  npm(cwd, "install", "picocolors@1.1.1");
  expect(against(cwd, "HEAD").changes).toEqual([]);
  npm(cwd, "install", "ms@2.1.3");
  expect(short(against(cwd, "HEAD"))).toEqual(["sensitive baseline-uncertain node_modules/ms"]);
});
