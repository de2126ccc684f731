import { compile } from "../../../../compiler/index.js";
import { bodyOf } from "../../../../runtime/skill-file.js";
import { config, project, skill } from "../../../support.js";

export const VARIABLES = { region: "eu", limit: 50, beta: false, größe: "XL" };

/** Writes `@if x` at the end of a line as the directive `<!-- skillc:if x -->`. */
export const md = (...lines) => `${lines.join("\n").replace(/@([a-z].*)$/gm, "<!-- skillc:$1 -->")}\n`;

/** Returns the texts of a build's skills, such as "a/SKILL.md", without their frontmatter. */
export const textsOf = ({ files }) =>
  Object.fromEntries(
    files
      .filter(({ path }) => path.startsWith("skills/"))
      .map(({ path, read }) => [path.slice(7), Buffer.from(read()).toString()])
      .map(([path, text]) => [path, path.endsWith("/SKILL.md") ? bodyOf(text) : text]),
  );

/** Compiles the skill a.md, whose body starts on line 5. */
export const compileBody = (body, others = {}, variables = VARIABLES) =>
  compile({ cwd: project({ "a.md": skill("d", body) }, { ...config({ variables }), ...others }) });

export const problemsOf = ({ diagnostics }) =>
  diagnostics.map(({ code, file, line, message, hint }) => `${code} ${file}:${line} ${message} ${hint}`);
