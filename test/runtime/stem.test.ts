import fc from "fast-check";
import { stemmer } from "stemmer";
import { expect, test } from "vitest";
import { stem } from "../../runtime/search/stem.js";

const PIECES =
  `a e i o u y b c h l n p r s t w x z é 1 ss ll at bl iz ed eed ing ies sses ational tional enci anci izer bli alli entli eli
  ousli ization ation ator alism iveness fulness ousness aliti iviti biliti logi icate ative alize iciti ical ful ness al ance ence
  er ic able ible ant ement ment ent ou ism ate iti ous ive ize ion`.split(/\s+/);

// Released builds hold stems from that package in search-terms.json. It reads "yy" in two ways at once.
test("a word's stem is that of the stemmer package", () => {
  const word = fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(word, (each) => each.includes("yy") || stem(each) === stemmer(each)),
    { seed: 1, numRuns: 50_000 },
  );
  expect(["refunds", "relational", "hopping"].map(stem)).toEqual(["refund", "relat", "hop"]);
});
