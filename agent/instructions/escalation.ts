import { defineInstructions } from "skillc";
import { REFUND_LIMIT } from "../lib/policy.js";

export default defineInstructions({
  markdown: `Hand over to a person when more than ${REFUND_LIMIT} is at stake, or when someone reports feeling unwell.`,
});
