import { defineSkill } from "skillc";
import variables from "skillc/variables";

const { refundLimit, returnDays } = variables;

export default defineSkill({
  description: `Take back or exchange unopened tea within ${returnDays} days`,
  markdown: `Confirm that the seal is intact, then send the wording in references/label.md.
You may approve a return of up to ${refundLimit}.
`,
  files: {
    "references/label.md": `Your return label is attached. It is valid for ${returnDays} days.\n`,
  },
});
