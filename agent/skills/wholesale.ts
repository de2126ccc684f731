import { defineDynamic, defineSkill } from "skillc";

// Only trade customers learn that these terms exist.
export default defineDynamic((ctx) => {
  const discount = ctx.session.auth.current?.attributes.tradeDiscount;
  if (typeof discount !== "number") return null;
  return defineSkill({
    description: "Quote bulk prices to a café or shop with a trade account",
    markdown: `This account gets ${discount}% off orders of 2 kg or more.\n`,
  });
});
