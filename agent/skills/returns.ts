import { defineSkill } from "skillc";
import { REFUND_LIMIT, RETURN_DAYS } from "../lib/policy.js";

export default defineSkill({
  description: `Take back or exchange unopened tea within ${RETURN_DAYS} days`,
  markdown: `Confirm that the seal is intact, then send the wording in references/label.md.
You may approve a return of up to ${REFUND_LIMIT}.
`,
  files: {
    "references/label.md": `Your return label is attached. It is valid for ${RETURN_DAYS} days.\n`,
  },
});
