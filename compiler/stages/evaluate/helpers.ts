/** What authors' modules get for `skillc` and for eve's entry points. */
export { defineAgent, defineDynamic, defineInstructions, defineSkill } from "../../../runtime/define.js";
