/** Scales a vector to length 1, so that a dot product is a cosine. */
export function toUnit(vector: ArrayLike<number>): Float32Array {
  const values = Float32Array.from(vector);
  const length = Math.sqrt(values.reduce((sum, value) => sum + value * value, 0));
  if (values.length === 0 || !Number.isFinite(length)) throw new Error("a vector is not a list of numbers");
  return values.map((value) => value / (length || 1));
}

export function cosine(a: Float32Array, b: Float32Array): number {
  if (a.length !== b.length) throw new Error("the vectors differ in length");
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] as number) * (b[index] as number);
  return sum;
}
