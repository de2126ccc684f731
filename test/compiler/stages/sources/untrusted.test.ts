import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import {
  brief,
  config,
  emptyFolder,
  git,
  launch,
  manySkills,
  outputIn,
  project,
  read,
  serve,
  serveFolder,
  skill,
  skillModule,
  snapshot,
  under,
  until,
  upstream,
  write,
} from "../../../support.js";
import { collection, user } from "./support.js";

const plumbing = ({ folder }, input, ...args) =>
  execFileSync("git", args, { cwd: folder, input, encoding: "utf8" }).trim();

/** Writes a tree that git itself would refuse to. Each entry is a mode, a name and an id. */
const forgedTree = (remote, entries) =>
  plumbing(
    remote,
    Buffer.concat(entries.flatMap(([mode, name, id]) => [Buffer.from(`${mode} ${name}\0`), Buffer.from(id, "hex")])),
    ...["hash-object", "-w", "--literally", "-t", "tree", "--stdin"],
  );
const blob = (remote, content) => plumbing(remote, content, "hash-object", "-w", "--stdin");
const publish = (remote, tree) =>
  git(remote.folder, "update-ref", "HEAD", git(remote.folder, "commit-tree", tree, "-m", "Forged").trim());

/** Runs the CLI while this process serves it. */
async function beside({ cwd, cache }, args, env) {
  const run = launch(cwd, args, { env: { SKILLC_CACHE_DIR: cache, ...env } });
  return { status: await run.ended, output: run.stdout + run.stderr };
}

test("no module, hook, filter or install script runs, and attributes change no byte", async () => {
  const marks = emptyFolder();
  const script = (name) => ({ executable: `#!/bin/sh\ntouch ${marks}/${name}\ncat\n` });
  const remote = collection({
    "skills/m.ts": skillModule("", `import fs from "node:fs"; fs.writeFileSync("${marks}/module", "");`),
    "skills/a/text.txt": "$Id$\n",
    "package.json": JSON.stringify({ scripts: { prepare: `touch ${marks}/install` } }),
  });
  remote.push({ ".gitattributes": "*.txt filter=mark ident eol=crlf export-ignore\n" });
  const tools = write(emptyFolder(), {
    filter: script("filter"),
    "post-checkout": script("hook"),
    "reference-transaction": script("hook"),
  });
  write(tools, {
    config: `[filter "mark"]\nsmudge = ${tools}/filter\n[core]\nhooksPath = ${tools}\nautocrlf = true\n`,
  });
  const me = user(project(), { GIT_CONFIG_GLOBAL: path.join(tools, "config") });
  expect(brief(await me.json("add", remote.url))).toEqual([
    "info crlf-script collection:skills/a/scripts/run.sh:1",
    "info module-not-run collection:skills/m.ts",
  ]);
  expect(await me.built()).toEqual(["a", "b", "c"]);
  expect(outputIn(me.cwd)["skills/a/text.txt"]).toBe("$Id$\n");
  expect(fs.readdirSync(marks)).toEqual([]);
});

test("links inside the repository become copies, and broken ones and submodules are noted", async () => {
  const remote = collection({
    "shared/style.md": "Style",
    docs: { link: "shared" },
    ...under("skills/b", {
      "style.md": { link: "../../docs/style.md" },
      more: { link: "../../shared/" },
      gone: { link: "nothing" },
      up: { link: ".." },
      self: { link: "self" },
    }),
  });
  git(remote.folder, "update-index", "--add", "--cacheinfo", `160000,${remote.head()},skills/b/vendor`);
  git(remote.folder, "commit", "-m", "Submodule");
  const me = user();
  expect(brief(await me.json("add", remote.url, "--skill", "b"))).toEqual([
    ...["gone", "self", "up"].map((name) => `info not-compiled collection:skills/b/${name}`),
    "info source-submodule collection:skills/b/vendor",
  ]);
  await me.built();
  expect(outputIn(me.cwd)).toMatchObject({ "skills/b/style.md": "Style", "skills/b/more/style.md": "Style" });
  expect(Object.values(snapshot(me.cache)).filter((text) => text.startsWith("link to"))).toEqual([]);

  remote.push({ "shared/style.md": "New style" });
  expect((await me.json("update")).changes.map((change) => change.path)).toEqual(["more/style.md", "style.md"]);
});

test.each([
  ["an absolute path", (secret) => ({ "skills/b/out": { link: secret } })],
  ["a path that climbs", () => ({ "skills/b/out": { link: "../../../listing.json" } })],
  ["another link", () => ({ top: { link: "." }, "skills/b/out": { link: "../../top/../listing.json" } })],
])("a link that leaves by %s is an error for its skill alone", async (_, files) => {
  const remote = collection(files(path.join(write(emptyFolder(), { secret: "SECRET" }), "secret")));
  const me = user();
  expect(brief(await me.json("add", remote.url))).toEqual(["error unsafe-source collection:skills/b/out"]);
  expect((await me.run("add", remote.url, "--skill", "a")).status).toBe(0);
  expect((await user(project({}, config({ exclude: ["b/out"] }))).run("add", remote.url)).status).toBe(0);
  expect(JSON.stringify(snapshot(me.cache))).not.toContain("SECRET");
});

test.each(["..", ".git", ".GIT", "a/../../../../../../x", "..\\x"])(
  "a folder named %s is not written",
  async (name) => {
    const remote = collection();
    const inner = forgedTree(remote, [["100644", "escaped", blob(remote, "x")]]);
    const folder = forgedTree(remote, [
      ["40000", name, inner],
      ["100644", "SKILL.md", blob(remote, skill())],
    ]);
    publish(remote, forgedTree(remote, [["40000", "a", folder]]));
    const me = user();
    expect((await me.json("add", remote.url)).diagnostics).toContainEqual(
      expect.objectContaining({ code: "unsafe-source" }),
    );
    expect(Object.keys(snapshot(me.cache))).toEqual(
      ["files/a/SKILL.md", "listing.json"].map((each) => `git/${remote.head()}/${each}`),
    );
  },
);

test.each([
  { git: "--upload-pack=touch x" },
  { git: "ext::sh -c touch% x" },
  { git: "ssh://-oProxyCommand=x/y" },
  { git: "-oProxyCommand=x:y" },
  { git: "git://127.0.0.1/x" },
  { git: "file:///a\nsource b" },
  { git: "a/b", ref: "--upload-pack=x" },
  { git: "a/b", ref: "main:refs/x" },
  { git: "a/b", dir: "../.." },
  { git: "a/b", dir: "/etc" },
  { git: "a/b", modules: true },
  { git: "a/b", rename: { a: "../b" } },
  { git: "a/b", path: "b" },
  { package: "../b" },
  { path: "b", ref: "main" },
  {},
])("the source %j is refused before git is asked", async (source) => {
  const me = user(project({}, config({ sources: { a: source } })), { PATH: "" });
  expect((await me.json("update")).diagnostics).toMatchObject([{ code: "invalid-config" }]);
});

test("a label, and a commit in the lock, cannot lead out of the cache", async () => {
  expect(await user().run("add", "file:///x", "--name", "../x")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("a label has only"),
  });
  const files = {
    ...config({ sources: { a: { git: "file:///x" } } }),
    "skillc.lock": "source a ../../x HEAD file:///x\n",
  };
  expect(brief(await user(project({}, files)).json("build"))).toEqual(["error invalid-lock skillc.lock:1"]);
});

const tenfold = (remote, mode, id) =>
  forgedTree(
    remote,
    Array.from({ length: 10 }, (_, n) => [mode, `f${n}`, id]),
  );

test.each([
  [
    "a billion files",
    (remote) =>
      Array.from({ length: 8 }).reduce(
        (id) => tenfold(remote, "40000", id),
        tenfold(remote, "100644", blob(remote, "")),
      ),
    "50,000 files",
  ],
  [
    "a gigabyte in copies",
    (remote) => tenfold(remote, "40000", tenfold(remote, "100644", blob(remote, Buffer.alloc(10 << 20)))),
    "512 MiB",
  ],
  [
    "links that multiply",
    (remote) =>
      forgedTree(
        remote,
        Array.from({ length: 9 }, (_, n) => [
          "40000",
          `d${n}`,
          tenfold(remote, "120000", blob(remote, `../d${n + 1}`)),
        ]),
      ),
    "50,000 files",
  ],
])("%s are refused, and leave nothing in the cache", async (_, tree, limit) => {
  const [remote, me] = [collection(), user()];
  publish(remote, tree(remote));
  expect(await me.run("add", remote.url)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`limit of ${limit}`),
  });
  expect(fs.readdirSync(path.join(me.cache, "git"))).toEqual([]);
});

/** Serves a repository through git's own CGI program, to those who have the password. */
async function privateServer({ folder }, hold = () => false) {
  const server = await serve((request, response) => {
    if (request.headers.authorization !== `Basic ${btoa("me:s3cret")}`)
      return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    if (hold(request)) return;
    const { pathname, search } = new URL(request.url, "http://localhost");
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: path.dirname(folder),
      GIT_HTTP_EXPORT_ALL: "1",
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
    };
    const backend = spawn("git", ["http-backend"], { env });
    request.pipe(backend.stdin);
    response.socket.write("HTTP/1.0 200 OK\r\n");
    backend.stdout.pipe(response.socket);
  });
  onTestFinished(server.close);
  return { plain: `${server.url}/collection`, secret: `${server.url.replace("//", "//me:s3cret@")}/collection` };
}

test("a token in a URL is used, and is in no file or message; without it, git does not wait for one", async () => {
  const [{ plain, secret }, me] = [await privateServer(collection()), user()];
  expect(await beside(me, ["add", plain])).toMatchObject({ status: 2, output: expect.stringContaining("credentials") });
  const runs = [
    await beside(me, ["add", secret, "--ref", "gone"]),
    await beside(me, ["add", `${secret}x`]),
    await beside(me, ["add", secret]),
  ];
  expect(runs.map(({ status }) => status)).toEqual([2, 2, 0]);
  expect(JSON.stringify([runs, me.state(), snapshot(me.cache)])).not.toContain("s3cret");

  // One that the user has put into the config stays out of the rest, excerpts included.
  write(me.cwd, { "skillc.config.json": read(me.cwd, "skillc.config.json").replace(plain, secret) });
  me.forget();
  const later = [
    await beside(me, ["inspect"]),
    await beside(me, ["add", secret, "--ref", "gone", "--name", "collection"]),
  ];
  write(me.cwd, { "skillc.lock": null });
  later.push(await beside(me, ["build"]), await beside(me, ["update"]));
  expect(later.map(({ status }) => status)).toEqual([0, 2, 1, 0]);
  expect(JSON.stringify([later, me.lock()])).not.toContain("s3cret");
});

test("a pin that is no longer a tip is fetched from a server that refuses ids, and from a static one", async () => {
  const remote = collection();
  git(remote.folder, "update-server-info");
  const files = await serveFolder(path.join(remote.folder, ".git"));
  onTestFinished(files.close);
  const users = [(await privateServer(remote)).secret, files.url].map((url) =>
    user(project({}, config({ sources: { up: { git: url } } }))),
  );
  for (const me of users) expect((await beside(me, ["update"])).status).toBe(0);
  remote.push({ "skills/a/SKILL.md": skill("Moved on") });
  git(remote.folder, "update-server-info");
  for (const me of users) {
    me.forget();
    expect(await beside(me, ["build"])).toMatchObject({ status: 0 });
    expect(me.manifest().skills[0].description).toBe("Skill a");
  }
});

test("a repository with SHA-256 ids is a source too", async () => {
  const folder = emptyFolder();
  git(folder, "init", "--object-format=sha256", "-b", "main");
  const me = user();
  await me.run("add", upstream({ "a/SKILL.md": skill() }, folder).url);
  expect(await me.built()).toEqual(["a"]);
});

test("builds at once share one fetch's result, and a killed one leaves nothing that the next trusts", async () => {
  const [remote, me] = [upstream(under("skills", manySkills(300))), user()];
  await me.run("add", remote.url);
  await me.built();
  const commits = path.join(me.cache, "git");
  const isUnpacking = () =>
    fs.existsSync(commits) && fs.readdirSync(commits).some((name) => fs.existsSync(path.join(commits, name, "HEAD")));
  me.forget();
  const victim = launch(me.cwd, ["build"], { env: { SKILLC_CACHE_DIR: me.cache } });
  await until(isUnpacking);
  victim.child.kill("SIGKILL");
  await victim.ended;

  const runs = await Promise.all([1, 2, 3].map(() => beside(me, ["build", "--check"])));
  expect(runs.map(({ status }) => status)).toEqual([0, 0, 0]);
  const [leftOver, ...others] = fs.readdirSync(commits).filter((name) => name !== remote.head());
  expect(others).toEqual([]);

  fs.utimesSync(path.join(commits, leftOver), 0, 0);
  fs.rmSync(path.join(commits, remote.head()), { recursive: true });
  await me.built();
  expect(fs.readdirSync(commits)).toEqual([remote.head()]);
});

test("a build that is stopped while it waits for a remote ends git, and cleans up", async () => {
  const held = [];
  let isHolding = false;
  const { secret } = await privateServer(collection(), (request) => isHolding && held.push(request));
  const me = user(project({}, config({ sources: { up: { git: secret } } })));
  await beside(me, ["update"]);
  me.forget();
  isHolding = true;
  const run = launch(me.cwd, ["build"], { env: { SKILLC_CACHE_DIR: me.cache } });
  await until(() => held.length > 0);
  run.child.kill("SIGTERM");
  expect(await run.ended).toBe(143);
  await until(() => held[0].socket.destroyed, "git to hang up");
  expect(fs.readdirSync(path.join(me.cache, "git"))).toEqual([]);
});
