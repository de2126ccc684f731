// The least work of a start: parse the manifest, list its skills, and hash one of them. It validates nothing.
const { readFileSync } = process.getBuiltinModule("node:fs");

const { skills } = JSON.parse(new TextDecoder().decode(readFileSync(".skillc/manifest.json")));
const catalogue = skills.map(({ name, description }) => `- **${name}**: ${description}`).join("\n");
const digest = process.getBuiltinModule("node:crypto").hash("sha256", readFileSync(".skillc/skills/skill-0/SKILL.md"));
if (!catalogue || digest !== skills[0].files[0].sha256) process.exit(1);
