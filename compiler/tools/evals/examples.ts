/** Asks a model for sample requests, and adds them to examples.yaml. */

import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { fs } from "../../../runtime/adapters/node-builtins.js";
import { fullDescription, isForModel, oneLine } from "../../../runtime/catalogue.js";
import { messageOf } from "../../../runtime/errors.js";
import type { SkillHeader } from "../../../runtime/manifest.js";
import { rawTextOf } from "../../base/fs/disk.js";
import { attempt, UsageError } from "../../base/fs/errors.js";
import { blockYaml } from "../../base/text/block-yaml.js";
import { exceeds, formatBytes, LIMITS } from "../../base/text/limits.js";
import { withPlainBlanks } from "../../base/text/plain-yaml.js";
import { hiddenCharacters, visibleLine } from "../../base/text/visible.js";
import { parseYaml } from "../../base/text/yaml.js";
import { CODES } from "../../core/diagnostics/codes.js";
import { maskCredentials } from "../../core/diagnostics/credentials.js";
import { failureOf } from "../../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import { readText } from "../../core/diagnostics/source-text.js";
import { powersOfText } from "../../core/model/powers.js";
import { changesFor, untilWritten } from "../../stages/output/change.js";
import { write } from "../../stages/output/writer.js";
import { type Examples, parseExamples } from "../../stages/parse/examples.js";
import type { Chat } from "./endpoint.js";
import { BadReplyError, MOST_ERRORS } from "./run.js";

const REQUESTS_PER_SKILL = 10;
const LONGEST_REQUEST = 300;
const HEADING =
  "# Sample requests, which help search to find each skill. Edit them freely: skillc only ever adds skills.\n";

/** The model sees nothing but the name and the description. */
const promptFor = (skill: SkillHeader): string =>
  `An AI assistant has this skill.

Name: ${skill.name}
Description: ${oneLine(fullDescription(skill))}

Write ${REQUESTS_PER_SKILL} different messages that users might send to the assistant when they need this skill. Make each one short and specific, in the language of the description, and vary the words. Answer with a numbered list and nothing else.`;

/** A request ends up in its skill's frontmatter, and a description may have told the model what to write. */
const isHarmless = (request: string): boolean =>
  hiddenCharacters(request).length + powersOfText(request).length === 0 && maskCredentials(request) === request;

/** Takes the items of a list from a reply. Whatever surrounds them, such as "Here you are:", is no request. */
function requestsIn(reply: string): string[] {
  const answer = reply.replace(/^[\s\S]*<\/think>/, "");
  const items = [...answer.matchAll(/^[ \t]*(?:\d+[.)]|[-*•](?=[ \t])|(?="))[ \t]*(.+)/gm)].map(([, item = ""]) =>
    oneLine(item.toWellFormed())
      .trim()
      .replace(/^["“](.*)["”],?$/, "$1"),
  );
  const usable = items.filter((item) => /\p{L}/u.test(item) && item.length <= LONGEST_REQUEST && isHarmless(item));
  return [...new Set(usable)].slice(0, REQUESTS_PER_SKILL);
}

/** Throws if the file cannot be read. */
function examplesIn(file: string, root: string): Examples {
  const findings: Finding[] = [];
  const text = fs.existsSync(file) ? readText({ file, real: file }, reportTo(findings)) : "";
  const examples = parseExamples(text ?? "", file, reportTo(findings));
  const errors = findings.filter(({ code }) => CODES[code].isFatal);
  if (errors.length > 0) throw failureOf(errors, root);
  return examples;
}

export interface ExamplesOptions {
  file: string;
  root: string;
  model: string;
  concurrency: number;
  onSaved(count: number, total: number): void;
}

/** Adds skills at the end of the file, and changes no other byte. Returns those that nobody had added meanwhile. */
const append = (answers: [name: string, requests: string[]][], options: ExamplesOptions): Promise<string[]> =>
  untilWritten(async () => {
    const { file, root, model } = options;
    const before = rawTextOf(file);
    const known = examplesIn(file, root);
    const fresh = answers.filter(([name]) => !known.has(name));
    const mark = `\n# model-written: ${visibleLine(oneLine(model))}\n`;
    const lead = before?.trim() ? before : HEADING;
    const entries = fresh.map(([name, requests]) => mark + blockYaml({ [name]: requests }));
    const tail = (lead.endsWith("\n") ? "" : "\n") + entries.join("");
    const after = lead + (lead.includes("\r\n") ? tail.replaceAll("\n", "\r\n") : tail);
    const refusal = (why: string): Error => new UsageError("bad-call", `Nothing more can be added to ${file}: ${why}.`);
    if (exceeds(after, LIMITS.textBytes)) throw refusal(`it would pass the limit of ${formatBytes(LIMITS.textBytes)}`);
    if (!attempt(() => parseYaml(withPlainBlanks(after))))
      throw refusal("each skill's name must start a line, with no braces around the whole");
    if (fresh.length > 0) await write(root, changesFor([{ file, before, after }]));
    return fresh.map(([name]) => name);
  });

/** Asks about each skill that has no examples and no entry. Answers are saved as they arrive, so a stop loses none. */
export async function writeExamples(
  skills: readonly SkillHeader[],
  chat: Chat,
  options: ExamplesOptions,
): Promise<{ added: string[]; failed: { skill: string; problem: string }[] }> {
  const known = examplesIn(options.file, options.root);
  const wanted = skills.filter((skill) => isForModel(skill) && !skill.examples?.length && !known.has(skill.name));
  const [added, failed] = [[] as string[], [] as { skill: string; problem: string }[]];
  const unsaved: [string, string[]][] = [];
  const inTurn = pLimit(1);
  async function save(): Promise<void> {
    if (unsaved.length === 0) return;
    const start = performance.now();
    added.push(...(await append(unsaved.splice(0), options)));
    options.onSaved(added.length, wanted.length);
    // Each save reads the whole file. Resting as long lets answers gather, so that the total time stays linear.
    await sleep(performance.now() - start);
  }
  const [saves, asking] = [[] as Promise<void>[], pLimit(options.concurrency)];
  let [errors, canSave] = [0, true];
  await asking.map(wanted, async (skill) => {
    try {
      if (errors >= MOST_ERRORS || !canSave) throw new Error(`not asked, after ${MOST_ERRORS} errors in a row`);
      const { content } = await chat({ messages: [{ role: "user", content: promptFor(skill) }] });
      const requests = requestsIn(content ?? "");
      errors = 0;
      if (requests.length === 0) throw new BadReplyError("the model's reply has no list of requests");
      unsaved.push([skill.name, requests]);
      saves.push(inTurn(save));
      saves.at(-1)?.catch(() => (canSave = false));
    } catch (error) {
      errors = error instanceof BadReplyError ? 0 : errors + 1;
      failed.push({ skill: skill.name, problem: messageOf(error) });
    }
  });
  await Promise.all(saves);
  return { added, failed };
}
