import { defineAgent } from "skillc";

export default defineAgent({ description: "Writes the shop's page for a new tea" });
