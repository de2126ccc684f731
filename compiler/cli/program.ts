import { Command, InvalidArgumentError, Option } from "commander";
import { LEVELS } from "../core/diagnostics/diagnostic.js";
import { buildCommand } from "./commands/build.js";
import { progress } from "./terminal.js";

const formatOption = (...names: string[]): Option =>
  new Option("--format <format>", "the output format").choices(["text", ...names]).default("text");

const callerOption = (): Option =>
  new Option("--caller <file>", "resolve dynamic modules for this { auth, channel, context }");

const allOption = (): Option => new Option("--all", "do this for every project of the workspace");

const numberBetween =
  (least: number, most: number) =>
  (text: string): number => {
    if (text.trim() && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a number from ${least} to ${most}.`);
  };

const integerUpTo =
  (most: number) =>
  (text: string): number => {
    if (!/^\d+$/.test(text)) throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
    return numberBetween(1, most)(text);
  };

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function collectLevels(value: string, earlier?: string[]): string[] {
  if (LEVELS.some((level) => level === value)) return repeated(value, earlier);
  throw new InvalidArgumentError(`Allowed choices are ${LEVELS.join(", ")}.`);
}

/** Is called with the command's exit code, or with `undefined` if it keeps running. */
type Finish = (code: number | undefined) => void;

function declareBuild(program: Command, finish: Finish): void {
  program
    .command("build [agent-dir]")
    .description("compile the agent folder")
    .option("--out <dir>", "the output folder (default: .skillc)")
    .option("--strict", "fail on warnings too")
    .addOption(new Option("--check", "write nothing; fail if the output is stale").conflicts("watch"))
    .option("--watch", "build again on every change")
    .addOption(
      new Option("--force", "discard hand edits to generated files in the targets").conflicts(["check", "watch"]),
    )
    .option("--no-targets", "leave the targets alone, as in a build for deployment")
    .option("--bundle", "make index.js self-contained, for bundlers and edge runtimes")
    .addOption(allOption().conflicts(["watch", "out"]))
    .addOption(formatOption("json", "github"))
    .action(async (agent, flags) => {
      const command = flags.watch ? (await import("./commands/watch.js")).watchCommand : buildCommand;
      finish(await command({ ...flags, agent }));
    });
}

/** Each of these is loaded only when it is called. */
function declareOthers(program: Command, finish: Finish): void {
  const agentCommand = (usage: string, description: string): Command =>
    program
      .command(usage)
      .description(description)
      .option("--agent <dir>", "the agent folder")
      .option("--subagent <name>", "use this subagent; nested ones as a/b");
  const reviewCommand = (usage: string, description: string): Command =>
    program
      .command(usage)
      .description(description)
      .addOption(new Option("--fail-on <level>", "exit 1 on a change at this level or above").choices(LEVELS))
      .option("--allow <level>", "exempt this level from --fail-on; may be repeated", collectLevels)
      .option("--stat", "print one line for each skill")
      .addOption(new Option("--full", "show whole files of prose too, which are otherwise folded").conflicts("stat"))
      .addOption(formatOption("json", "markdown"));

  program
    .command("dev [operands...]")
    .usage("[options] [agent-dir] -- <command...>")
    .description("build, watch, and run a command in which each new session uses the newest build")
    .option("--out <dir>", "the output folder (default: .skillc)")
    .option("--strict", "fail on warnings too")
    .action(async (operands, flags) => finish(await (await import("./commands/dev.js")).devCommand(operands, flags)));

  program
    .command("lint [agent-dir]")
    .description("report the build's diagnostics, and check the content against the lint rules")
    .option("--strict", "fail on warnings too")
    .option("--fix", "apply the safe fixes to your own files")
    .addOption(allOption())
    .addOption(formatOption("json", "github", "sarif"))
    .action(async (agent, flags) => finish(await (await import("./commands/lint.js")).lintCommand(agent, flags)));

  reviewCommand("diff [before] [after]", "show what changed for the model, between two outputs or since a git ref")
    .option("--against <ref>", "compare the working tree's sources with this ref")
    .option("--merge-base", "compare with the merge base of that ref and HEAD; same as --against REF...")
    .option("--agent <dir>", "only this agent or project folder, with --against")
    .option("--out <dir>", "where the output is committed, with --against")
    .option("--require-bump", "exit 1 if a skill has changed and its version has not")
    .option("--accept", "approve the changes that fail, by writing them to skillc.accepted")
    .action(async (before, after, flags) =>
      finish(await (await import("./commands/diff.js")).diffCommand([before, after], flags)),
    );

  agentCommand(
    "inspect [agent-dir] [skill]",
    "show what was found and what it costs, or what loading one skill returns",
  )
    .addOption(callerOption())
    .option("--prompt", "print the system prompt")
    .option("--html <file>", "write a page that shows where the tokens go")
    .addOption(formatOption("json"))
    .action(async (first, second, flags) =>
      finish(await (await import("./commands/inspect.js")).inspectCommand([first, second], flags)),
    );

  agentCommand("search <request...>", "rank the skills for a request, as the runtime's search does")
    .addOption(callerOption())
    .option("--limit <count>", "how many skills to show", integerUpTo(100_000), 10)
    .addOption(formatOption("json"))
    .action(async (words, flags) => finish(await (await import("./commands/search.js")).searchCommand(words, flags)));

  const askingModel = (command: Command, purpose: string, seconds: number): Command =>
    command
      .option("--model <name>", purpose)
      .option("--base-url <url>", "its OpenAI-compatible endpoint")
      .option(
        "--api-key-env <name>",
        "the variable that holds the key (default: OPENAI_API_KEY, for OpenAI's host only)",
      )
      .option("--timeout <seconds>", "the time limit for each request", numberBetween(0.01, 3600), seconds)
      .option("--concurrency <count>", "how many requests may be in progress at once", integerUpTo(256), 4);

  const examples = agentCommand(
    "examples [agent-dir]",
    "have a model write sample requests for the skills that have none",
  );
  askingModel(examples, "the model to ask", 300)
    .addOption(formatOption("json"))
    .action(async (agent, flags) =>
      finish(await (await import("./commands/examples.js")).examplesCommand({ agent, ...flags })),
    );

  const evals = agentCommand(
    "eval [agent-dir]",
    "check that the requests in evals.yaml and evals.json reach the right skills",
  );
  askingModel(evals, "ask this model instead of ranking offline", 60)
    .addOption(callerOption())
    .option("--against <ref>", "fail on any case that passes with the skills of this git ref")
    .option("--tag <tag>", "only cases with this tag; may be repeated", repeated)
    .option("--repeat <count>", "run each case this many times, and give its pass rate", integerUpTo(1000), 1)
    .option("--min-pass-rate <share>", "the share of its runs that a case must pass", numberBetween(0.01, 1), 1)
    .addOption(allOption().conflicts("subagent"))
    .addOption(formatOption("json", "junit"))
    .action(async (agent, flags) =>
      finish(await (await import("./commands/eval.js")).evalCommand({ agent, ...flags })),
    );

  agentCommand("serve [agent-dir]", "serve the skills over MCP, on stdio or HTTP")
    .addOption(
      new Option("--from <dir>", "serve this built output instead of compiling").conflicts(["agent", "profile"]),
    )
    .option("--http <port>", "listen on this port; 0 picks a free one", numberBetween(0, 65535))
    .option("--host <address>", "listen on this address", "127.0.0.1")
    .option("--allow-host <name>", "also accept this name in Host and Origin; may be repeated", repeated)
    .action(async (agent, flags) =>
      finish(await (await import("./commands/serve.js")).serveCommand({ agent, ...flags })),
    );

  agentCommand("export <dir>", "publish the skills as a static site, a plugin, or one zip each")
    .addOption(new Option("--as <form>", "what to write").choices(["site", "plugin", "zip"]).default("site"))
    .option("--name <name>", "the plugin's name (default: the name in package.json, or in a library's plugin.json)")
    .option("--strict", "fail if a skill cannot be exported, or a host would refuse it")
    .addOption(formatOption("json"))
    .action(async (dir, flags) => finish(await (await import("./commands/export.js")).exportCommand(dir, flags)));

  reviewCommand("release [store]", "sign the build and add it to a store, from which running agents take it")
    .option("--channel <name>", "the channel to point at it", "stable")
    .addOption(new Option("--key <file>", "the private key").conflicts("keyEnv"))
    .option("--key-env <name>", "the variable that holds the private key")
    .option("--init", "start the channel, or replace a damaged one")
    .option("--new-key", "allow another key than that of the channel's last release")
    .option("--agent <dir>", "the agent folder")
    .option("--from <dir>", "release this built output instead of compiling")
    .addOption(new Option("--build <id>", "release a build of the store, to roll back or promote").conflicts("from"))
    .option("--dry-run", "show what would change, and write nothing")
    .addOption(new Option("--list", "show the store's builds").conflicts(["build", "from", "init", "channel"]))
    .addOption(
      new Option("--keygen <file>", "write a new private key, and print its public key").conflicts([
        "key",
        "keyEnv",
        "list",
        "dryRun",
      ]),
    )
    .action(async (store, flags) => finish(await (await import("./commands/release.js")).releaseCommand(store, flags)));

  program
    .command("add <source>")
    .showHelpAfterError("To choose skills, write: skillc add SOURCE --skill NAME")
    .description("add skills from a git URL, owner/repo on GitHub, an installed package or a folder")
    .option("--skill <name>", "only this skill, or those that match a glob; may be repeated", repeated)
    .option("--ref <ref>", "a branch, tag or commit (default: the default branch)")
    .option("--dir <dir>", "a folder in the source")
    .option("--name <label>", "its label in the config")
    .option("--trust", "let the powers of these skills, such as hooks, reach coding agents")
    .option("--modules", "let the TypeScript skills of a package or a folder run")
    .option("--list", "show its skills, and change nothing")
    .addOption(formatOption("json"))
    .action(async (source, flags) => finish(await (await import("./commands/sources.js")).addCommand(source, flags)));

  reviewCommand("update [labels...]", "update the pinned commits of git sources, and show what changes for the model")
    .option("--dry-run", "leave skillc.lock and the forks as they are")
    .option("--keep-pins", "only make skillc.lock agree with the config, as after an edit or a merge conflict")
    .action(async (labels, flags) => finish(await (await import("./commands/update.js")).updateCommand(labels, flags)));

  program
    .command("fork <skill>")
    .description("copy a git source's skill into the agent, to edit it and still get its updates")
    .option("--diff", "show what the fork has changed, against the upstream that it is based on")
    .addOption(
      new Option("--base <ref>", "the commit that the copy was made from (default: the pin)").conflicts("diff"),
    )
    .addOption(formatOption("json"))
    .action(async (skill, flags) => finish(await (await import("./commands/fork.js")).forkCommand(skill, flags)));

  program
    .command("remove <label>")
    .description("remove a source from the config and skillc.lock")
    .action(async (label, flags) => finish(await (await import("./commands/sources.js")).removeCommand(label, flags)));

  program
    .command("init [agent-dir]")
    .description("write a small working agent")
    .action(async (dir) => finish(await (await import("./commands/init.js")).initCommand(dir)));
}

/** Declares the commands and their flags. If `called` is `build`, it leaves out the others, to start sooner. */
export function createProgram(called: string | undefined, finish: Finish): Command {
  const program = new Command("skillc")
    .description("Compiles an agent's instructions and skills to a manifest that can be reviewed and deployed.")
    .version(SKILLC_VERSION)
    .addHelpText("after", "\nExit codes: 0 success, 1 findings, 2 invalid usage or a broken environment.")
    .exitOverride();
  declareBuild(program, finish);
  if (called !== "build") declareOthers(program, finish);

  // The other commands edit the config and the lock, which all profiles share.
  for (const command of program.commands.filter((each) => !/^(init|add|update|fork|remove)$/.test(each.name())))
    command.option("--profile <name>", 'only this profile of the config, or "default"');

  for (const command of program.commands.filter((each) => /^(lint|diff|eval|inspect|search|export)$/.test(each.name())))
    command.setOptionValue("orLibrary", true);

  // Every command except these two reads the sources, and so may fetch.
  for (const command of program.commands.filter((each) => !["init", "remove"].includes(each.name()))) {
    command.option("--offline", "fail rather than fetch a git source").setOptionValue("onProgress", progress);
  }
  return program;
}
